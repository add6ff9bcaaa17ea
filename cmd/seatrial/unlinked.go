//go:build unlinked

package main

// `go mod tidy` would drop these modules, since nothing that is built imports them.
import (
	// The linter reads .ci/rules.go against this one.
	_ "github.com/quasilyte/go-ruleguard/dsl"
	// Kubernetes requires this one at v0.0.0, which does not exist, so `go list -m all` needs our own version.
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
