// Package fastpath removes waits from the API server and the controllers that serve only a
// cluster with several API servers or unreliable nodes. The package podstart does the same
// for the kubelet. docs/reference/fidelity.md lists them all, and "shortenWaits: false"
// turns them off.
package fastpath
