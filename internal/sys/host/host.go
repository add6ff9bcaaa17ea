// Package host knows what this machine lets the user do.
package host

// Ability is something that a machine may or may not give a cluster.
type Ability struct {
	Name      string
	Available bool
	// Detail has the remedy, when it is not available.
	Detail string
}
