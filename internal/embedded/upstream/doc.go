// Package upstream has no code of its own. The packages beneath it hold all that depends on
// the insides of Kubernetes and cert-manager:
//
//   - kubeapiserver, controllermanager, scheduler and kubelet start those components without
//     their commands, which would take over signals and logging.
//   - versionstamp and certadmission reach unexported names with go:linkname.
//   - fastpath removes waits that a cluster on one machine does not need.
//
// The test in this folder fails when an upgrade changes a declaration that they mirror or rely
// on, and names the file to review. testdata/upstream.txt lists those declarations.
package upstream
