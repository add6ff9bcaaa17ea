// Package podstart has the kubelet's fast paths, which shorten the time from a pod's arrival
// on a node until it is ready. docs/reference/fidelity.md lists them.
package podstart

import "time"

// NodeStatusPeriod is how often the kubelet is to update its Node. An extended
// resource becomes allocatable only at the update after the one that lists it.
const NodeStatusPeriod = time.Second / 2
