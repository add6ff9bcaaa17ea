// Package host knows what this machine lets the user do.
package host

// CheckResult is something that a machine may or may not give a cluster.
type CheckResult struct {
	Name      string
	Available bool
	// Detail has the remedy, when it is not available.
	Detail string
}
