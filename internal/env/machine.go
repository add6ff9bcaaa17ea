package env

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/fetch"
	"github.com/seatrial/seatrial/internal/host"
	"github.com/seatrial/seatrial/internal/image"
)

// Doctor checks the machine by starting a cluster on it, and returns what else
// it has and lacks.
func (r Runner) Doctor(ctx context.Context) ([]host.Ability, error) {
	tools := []host.Ability{
		{Name: "go", Detail: `images from "go" cannot be built; install Go`},
		{Name: "docker or podman", Detail: `images from "dockerfile" cannot be built; install either`},
	}
	if path, err := exec.LookPath("go"); err == nil {
		tools[0].Available, tools[0].Detail = true, path
	}
	if builder, err := image.Builder(ctx); err == nil {
		tools[1].Available, tools[1].Detail = true, builder
	}
	abilities := append(host.Abilities(), tools...)

	r.Emit = event.Discard
	bare := &project{Config: &config.Config{Cluster: config.Cluster{Provider: config.Embedded, Nodes: 1}}}
	e, discard, err := r.throwaway(ctx, bare)
	if err != nil {
		return abilities, err
	}
	defer discard()
	cluster := host.Ability{Name: "embedded cluster", Detail: "it does not start"}
	if err = e.start(ctx, bare); err == nil {
		cluster.Available, cluster.Detail = true, "it starts, with Kubernetes "+e.state.Kubernetes
	}
	return append([]host.Ability{cluster}, abilities...), err
}

// PruneCache removes the images that no running environment uses, and all downloads.
func (r Runner) PruneCache(ctx context.Context) (image.Pruned, error) {
	pruned, err := image.OpenStore(r.Home.Cache).Prune(ctx, host.RemoveAll)
	return pruned, errors.Join(err, os.RemoveAll(fetch.Dir(r.Home.Cache)))
}
