// Package versionstamp makes the linked Kubernetes report its true version.
package versionstamp

import (
	"fmt"
	"strconv"
	_ "unsafe" // for go:linkname

	semantic "k8s.io/apimachinery/pkg/util/version"
	_ "k8s.io/client-go/pkg/version" // holds variables that Set writes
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

// Set takes a version such as v1.37.2. Call it before anything uses Kubernetes' packages.
func Set(version string) error {
	parsed, err := semantic.ParseSemantic(version)
	if err != nil {
		return fmt.Errorf("this binary does not record its Kubernetes version; build it in module mode: %w", err)
	}
	serverVersion, clientVersion = version, version
	serverCommit, clientCommit = "", ""
	serverMajor, serverMinor = strconv.Itoa(int(parsed.Major())), strconv.Itoa(int(parsed.Minor()))
	return base.SetDynamicVersion(version)
}
