package env

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// Doctor checks the machine by starting a cluster on it, and returns what else
// it has and lacks.
func (r Runner) Doctor(ctx context.Context) ([]host.CheckResult, error) {
	builder := host.CheckResult{Name: "docker or podman", Detail: `images from "dockerfile" cannot be built; install either`}
	if program, err := image.Builder(ctx); err == nil {
		builder.Available, builder.Detail = true, program
	}
	// These come first, so that the cluster's own use of the machine does not count.
	abilities := slices.Concat(host.CheckSystem(), []host.CheckResult{
		host.CheckFolder("state folder", r.Home.State), host.CheckFolder("cache folder", r.Home.Cache), host.CheckDisk(r.Home.Cache, r.Home.State),
		host.CheckGo(ctx), builder, host.CheckKindEngine(ctx),
	})
	cluster := host.CheckResult{Name: "embedded cluster", Detail: "it does not start"}
	kubernetes, err := r.tryCluster(ctx)
	if err == nil {
		cluster.Available, cluster.Detail = true, "it starts, with Kubernetes "+kubernetes
	} else if runtime.GOOS != "linux" {
		cluster.Detail = "it needs Linux, so the default here is kind"
	}
	return append([]host.CheckResult{cluster}, abilities...), err
}

func (r Runner) tryCluster(ctx context.Context) (kubernetes string, err error) {
	r.Emit = event.Discard
	bare := &project{Config: &config.Config{Cluster: config.Cluster{Provider: config.Embedded, Nodes: 1}}}
	e, discard, err := r.throwaway(ctx, bare)
	if err != nil {
		return "", err
	}
	defer discard()
	err = e.start(ctx, bare)
	return e.state.Kubernetes, err
}

// PruneCache removes the images that no running environment uses, and all downloads.
func (r Runner) PruneCache(ctx context.Context) (image.PruneResult, error) {
	pruned, err := image.OpenStore(r.Home.Cache).Prune(ctx, host.RemoveAll)
	return pruned, errors.Join(err, os.RemoveAll(fetch.Dir(r.Home.Cache)))
}
