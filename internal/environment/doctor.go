package environment

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// Doctor checks the machine by starting a cluster on it, and returns what else it has and lacks.
func (m Manager) Doctor(ctx context.Context) ([]host.CheckResult, error) {
	// These come first, so that the cluster's own use of the machine does not count.
	results := append(host.CheckSystem(),
		host.CheckFolder("state folder", m.Home.State),
		host.CheckFolder("cache folder", m.Home.Cache),
		host.CheckDisk(m.Home.Cache, m.Home.State),
		host.CheckGo(ctx),
		host.CheckBuilder(ctx),
		host.CheckKindEngine(ctx),
	)
	embedded := host.CheckResult{Name: "embedded cluster"}
	kubernetes, files, err := m.tryCluster(ctx)
	switch {
	case err == nil:
		embedded.Available = true
		embedded.Detail = "it starts, with Kubernetes " + kubernetes
		results = slices.Insert(results, 0, files)
	case runtime.GOOS != "linux":
		embedded.Detail = "it needs Linux, so the default here is kind"
	default:
		embedded.Detail = "it does not start"
	}
	return slices.Insert(results, 0, embedded), err
}

// tryCluster starts an embedded cluster, and returns its version of Kubernetes and what pods can do with files.
func (m Manager) tryCluster(ctx context.Context) (string, host.CheckResult, error) {
	m.Emit = event.Discard
	bare := project.New(&config.Config{Cluster: config.Cluster{Provider: config.Embedded, Nodes: 1}}, config.Options{})
	e, err := m.Open(ctx, bare, Throwaway)
	if err != nil {
		return "", host.CheckResult{}, err
	}
	if err := e.start(ctx, bare); err != nil {
		return "", host.CheckResult{}, errors.Join(err, e.Close(ctx))
	}
	files, err := e.checkPodFiles(ctx)
	return e.state.Kubernetes, files, errors.Join(err, e.Close(ctx))
}
