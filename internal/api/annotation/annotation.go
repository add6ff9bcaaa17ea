// Package annotation has the keys of the annotations and labels that seatrial sets on
// Kubernetes objects or reads from them. They are stored in clusters and written in
// users' tests, so they never change.
package annotation

// Prefix starts every key.
const Prefix = "seatrial/"

// Annotations that seatrial sets.
const (
	// Revision holds a hash of a pod's template and built images. It is on the pods of
	// components and on no others. A rebuilt image changes it, which rolls the pods.
	Revision = Prefix + "revision"
	// VolumesRefreshed is changed on a pod to make the kubelet write its volumes again.
	VolumesRefreshed = Prefix + "volumes-refreshed"
	// Node names the node that has a PersistentVolume's folder.
	Node = Prefix + "node"
	// StorageLimitation is on a node that cannot keep pods' files on disk, and says what they lose.
	StorageLimitation = Prefix + "storage-limitation"
)

// Annotations that users write in Chainsaw tests.
const (
	// HoldFor says how long an assertion must stay true.
	HoldFor = Prefix + "hold-for"
	// CurrentGeneration says whether an assertion accepts only a status that describes the present spec.
	CurrentGeneration = Prefix + "current-generation"
	// CheckResync says whether the operator may be restarted during a test.
	CheckResync = Prefix + "check-resync"
)

// Labels that seatrial sets.
const (
	// ProbeLabel marks the dry-run requests that test whether a webhook answers.
	ProbeLabel = Prefix + "probe"
	// InputsLabel holds a hash of all that a Helm release was rendered from.
	InputsLabel = Prefix + "inputs"
)
