package diagnose

// The reasons of the embedded cluster's warnings, on the pods at either end, that a NetworkPolicy has dropped a connection.
const (
	IncomingDropped = "IncomingConnectionDropped"
	OutgoingDropped = "OutgoingConnectionDropped"
)
