// Package version knows which seatrial and which Kubernetes this binary holds.
package version

import (
	"fmt"
	"runtime/debug"
	"strconv"
	_ "unsafe" // for go:linkname

	semantic "k8s.io/apimachinery/pkg/util/version"
	_ "k8s.io/client-go/pkg/version" // holds variables that Stamp sets
	base "k8s.io/component-base/version"
)

// Kubernetes sets these with linker flags, which a plain `go build` lacks. It
// would then call itself v0.0.0-master, which breaks kubectl and Helm charts.
var (
	//go:linkname serverVersion k8s.io/component-base/version.gitVersion
	serverVersion string
	//go:linkname serverMajor k8s.io/component-base/version.gitMajor
	serverMajor string
	//go:linkname serverMinor k8s.io/component-base/version.gitMinor
	serverMinor string
	//go:linkname serverCommit k8s.io/component-base/version.gitCommit
	serverCommit string
	//go:linkname clientVersion k8s.io/client-go/pkg/version.gitVersion
	clientVersion string
	//go:linkname clientCommit k8s.io/client-go/pkg/version.gitCommit
	clientCommit string
)

// Stamp makes the linked Kubernetes report its true version. Call it first.
func Stamp() error {
	text := Kubernetes()
	parsed, err := semantic.ParseSemantic(text)
	if err != nil {
		return fmt.Errorf("this binary does not record its Kubernetes version; build it in module mode: %w", err)
	}
	serverVersion, clientVersion = text, text
	serverCommit, clientCommit = "", ""
	serverMajor, serverMinor = strconv.Itoa(int(parsed.Major())), strconv.Itoa(int(parsed.Minor()))
	return base.SetDynamicVersion(text)
}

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
