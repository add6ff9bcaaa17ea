// Package version knows which seatrial and which Kubernetes this binary holds.
package version

import "runtime/debug"

// release is set by `make dist`, to the version in the archive's name.
var release string

// Seatrial returns this program's version.
func Seatrial() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Kubernetes returns the version of the embedded cluster and of kubectl.
func Kubernetes() string { return module("k8s.io/kubernetes") }

// CertManager returns the version of the built-in cert-manager.
func CertManager() string { return module("github.com/cert-manager/cert-manager") }

// Chainsaw returns the version of Chainsaw whose format and matcher are used.
func Chainsaw() string { return module("github.com/kyverno/chainsaw") }

func module(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == path {
				return dependency.Version
			}
		}
	}
	return "unknown"
}
