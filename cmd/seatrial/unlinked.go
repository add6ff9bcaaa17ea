//go:build unlinked

package main

// Kubernetes requires this module at v0.0.0, which does not exist. Without an
// import, `go mod tidy` drops our own version and `go list -m all` fails.
import _ "k8s.io/sample-apiserver/pkg/apis/wardle"
