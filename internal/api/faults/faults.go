// Package faults defines what `seatrial explore` asks of an embedded API server: a trace of
// the changes to objects, and faults that are aimed at the operator. Only a cluster that the
// same command has started serves these paths, so the types may change with any release.
package faults

import "time"

// The API server's endpoints, as an HTTP method and path.
const (
	// StartTrace takes a Session. It forgets the changes so far, and disarms the fault.
	StartTrace = "PUT /seatrial/trace"
	// ReadTrace is answered with a Page, whose changes the server then forgets.
	ReadTrace = "POST /seatrial/trace"
	// Arm takes a Fault, which replaces the present one.
	Arm = "PUT /seatrial/fault"
	// Disarm ends the fault, and lets go of what it holds back.
	Disarm = "DELETE /seatrial/fault"
	// Fence takes pods as NAMESPACE/NAME. None of their requests has an effect from then on.
	Fence = "POST /seatrial/fence"
)

// Session says who the operator is.
type Session struct {
	// Accounts are the usernames of its service accounts. With none, only users' changes are traced.
	Accounts []string `json:"accounts"`
}

// Type is what a Fault does.
type Type string

// These act once, on one of the operator's writes.
const (
	// Kill lets the write take effect, and then fences the pod that made it.
	Kill Type = "kill"
	// Pause lets the write take effect, and holds back the answer.
	Pause Type = "pause"
	// Conflict has somebody else touch the object first, so that the write is refused.
	Conflict Type = "conflict"
	// ServerError refuses the write with the status 500.
	ServerError Type = "server-error"
	// Timeout lets the write take effect, and answers that it has timed out.
	Timeout Type = "timeout"
)

// These act on the operator's watches of one resource, until they are disarmed.
const (
	// MissedStates holds back the events, and then delivers only the last state of each object.
	MissedStates Type = "missed-states"
	// OldView is MissedStates, and also answers a pod's first list as of ResourceVersion.
	OldView Type = "old-view"
)

// Holds reports whether a fault of this type keeps something from the operator until it is disarmed.
func (t Type) Holds() bool { return t == Pause || t == MissedStates || t == OldView }

// The verbs of a Change and of a Fault. A patch is an update.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Fault is aimed at the operator.
type Fault struct {
	Type Type `json:"type"`
	// Resource includes the group, as in deployments.apps.
	Resource string `json:"resource"`
	// Verb, Subresource and Name select writes that change something. An empty Name selects every object.
	Verb        string `json:"verb,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Name        string `json:"name,omitempty"`
	// Skip is how many of the selected writes pass first.
	Skip int `json:"skip,omitempty"`
	// ResourceVersion is for OldView.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// Actor is who made a Change.
type Actor string

// Cluster stands for all who are neither the user nor the operator.
const (
	User     Actor = "user"
	Operator Actor = "operator"
	Cluster  Actor = "cluster"
)

// Change is a write that changed a stored object, or one of the operator's that was refused.
type Change struct {
	Time  time.Time `json:"time"`
	Actor Actor     `json:"actor"`
	// Verb is the request's. An update can remove an object, and a deletion can leave it to its finalizers.
	Verb        string `json:"verb"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	// IsPatch says that the request was a patch, which conflicts only if it asks to.
	IsPatch bool `json:"isPatch,omitempty"`
	// Continues says that the same request has changed this object already.
	Continues bool `json:"continues,omitempty"`
	// Before is nil for a new object, and After for one that is gone.
	Before map[string]any `json:"before,omitempty"`
	After  map[string]any `json:"after,omitempty"`
	// Submitted is an object as a user created it, before admission changed it.
	Submitted map[string]any `json:"submitted,omitempty"`
	// ResourceVersion is that of the store just after the change.
	ResourceVersion uint64 `json:"resourceVersion,omitempty"`
	// Refusal is the HTTP status of a write that failed. Name is then all that is known of the object, if anything.
	Refusal int    `json:"refusal,omitempty"`
	Name    string `json:"name,omitempty"`
	// Fault is set on the write at which it acted.
	Fault Type `json:"fault,omitempty"`
}

// Page is what has happened since the last one.
type Page struct {
	Changes []Change `json:"changes,omitempty"`
	// Overflowed says that changes were lost, because nobody read them.
	Overflowed bool `json:"overflowed,omitempty"`
	// Fired says that the fault has acted.
	Fired bool `json:"fired,omitempty"`
	// Idle is how long the operator has had no request under way, other than for a watch, a lease or a review.
	Idle time.Duration `json:"idle"`
}
