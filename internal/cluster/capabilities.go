package cluster

import (
	"context"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// A Cluster may also implement any of the interfaces in this file.

// ChildProcess is a cluster that runs as a child of the command that creates it.
// Such a cluster starts in seconds, and ends with that command unless it is detached.
type ChildProcess interface {
	// Attached reports whether the cluster would end with this process.
	Attached() bool
	// Detach lets the cluster outlive this process.
	Detach() error
}

// Watched is a cluster whose processes are on this machine, where a command can tell whether they hang.
type Watched interface {
	// Processes is empty if the cluster is not running.
	Processes(ctx context.Context, client *kube.Client) []watchdog.Process
}

// RemoteNodes is a cluster whose nodes may have another architecture than this machine.
// Images for it are built only after it has started.
type RemoteNodes interface {
	// Architecture returns the GOARCH to build for.
	Architecture(ctx context.Context, client *kube.Client, delivery config.Delivery) (string, error)
}

// ImageHost is a cluster that can take the images of other projects, which use it as an existing cluster.
type ImageHost interface {
	AddImages(ctx context.Context, images imageset.Set) error
}

// CertManagerName is what messages call the process of a CertManager.
const CertManagerName = "the built-in cert-manager"

// CertManager runs cert-manager's controllers for a cluster, on this machine.
// For a cluster that does not implement it, a daemon does.
type CertManager interface {
	// StartCertManager does nothing if they are running. It does not return before their CRDs are established.
	StartCertManager(ctx context.Context) error
	StopCertManager(ctx context.Context) error
	// CertManagerExited reports whether they are known to have ended without being stopped.
	CertManagerExited(ctx context.Context) bool
}

// Stubs is a cluster that can run pods without their images.
type Stubs interface {
	// SetStubs names the images that are stubs in the pods to come.
	SetStubs(ctx context.Context, stubs config.Stubs) error
	// UsedStubs returns the present stubs that a pod has used since the cluster started.
	UsedStubs(ctx context.Context) ([]string, error)
}

// Hosts is a cluster whose DNS can answer for the "hosts" of seatrial.yaml.
type Hosts interface {
	SetHosts(ctx context.Context, client *kube.Client, hosts config.Hosts) error
}

// RefusalLog is a cluster that logs the requests that its API server refuses.
type RefusalLog interface {
	// RefusalLog returns the path of a file with an audit.k8s.io/v1 Event on each line.
	RefusalLog() string
}

// FastPaths is a cluster that can skip some of Kubernetes' waits.
type FastPaths interface {
	// FastPaths reports whether it does so.
	FastPaths() bool
}
