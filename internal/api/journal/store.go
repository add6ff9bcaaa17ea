package journal

import "time"

// StorePath is the API server's endpoint that answers with a StoreStatus.
const StorePath = "/seatrial/store"

// StoreStatus describes the last write that was refused because the store was full. It is zero if there was none.
type StoreStatus struct {
	Refused time.Time `json:"refused,omitzero"`
	// Message names the writer that had filled it.
	Message string `json:"message,omitempty"`
}
