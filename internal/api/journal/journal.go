// Package journal defines what the embedded API server reports about its requests:
// who wrote which object, and who used or lacked which permission. A cluster can
// outlive the binary that started it, so these types may only gain fields.
package journal

import "time"

// Path is the API server's endpoint that answers with a Page. The parameter "after"
// takes the previous Page's Next, and "with" takes WithPods or WithPermissions.
const Path = "/seatrial/journal"

// The values of the parameter "with", each of which adds a field to the Page.
const (
	WithPods        = "pods"
	WithPermissions = "rights"
)

// Retention is how long the server goes on recording writes after a request for
// Path, and also how long it keeps each write.
const Retention = 30 * time.Second

// Page is one answer from Path.
type Page struct {
	Writes []Write `json:"writes,omitempty"`
	Next   int     `json:"next"`
	// Gap says that some writes since "after" are missing.
	Gap bool `json:"gap,omitempty"`
	// Pods is keyed by NAMESPACE/NAME. It and Permissions go back to the cluster's start.
	Pods        map[string]Activity `json:"pods,omitempty"`
	Permissions []Usage             `json:"rights,omitempty"`
}

// Activity summarizes a pod's requests to the API server.
type Activity struct {
	// Reads are the resources that it got, listed or watched.
	Reads []string `json:"reads,omitempty"`
	// Leases are the NAMESPACE/NAME of those that it renewed.
	Leases []string `json:"leases,omitempty"`
	// Grew is when a resource was last added to Reads.
	Grew time.Time `json:"grew"`
	// Last is the time of its last request, other than for a lease or a review.
	Last time.Time `json:"last"`
}
