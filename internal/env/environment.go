package env

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/embedded"
	"github.com/seatrial/seatrial/internal/cluster/embedded/control"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/kube"
)

// environment is a cluster with a project's images and components.
type environment struct {
	Runner
	dir     string
	cluster *embedded.Cluster
	state   State
	// images holds what it built until the supervisor does.
	images *image.Store
	// client is nil until the cluster runs.
	client *kube.Client
}

func (r Runner) environmentIn(dir string) *environment {
	return &environment{Runner: r, dir: dir, cluster: embedded.In(dir), images: image.OpenStore(r.Home.Cache)}
}

// running returns the environment of a project's folder, or nil if it is not up.
func (r Runner) running(project string) (*environment, error) {
	e := r.environmentIn(r.Home.keptDir(project))
	if !e.cluster.Running() {
		return nil, nil
	}
	var err error
	if e.state, err = readState(e.dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // It is still starting.
	} else if err != nil {
		return nil, err
	}
	e.client, err = kube.New([]byte(e.state.Kubeconfig))
	return e, err
}

// converge makes the environment what the project describes. The images are
// built while the cluster starts, and the first failure stops both.
func (e *environment) converge(ctx context.Context, p *project) error {
	if err := p.plan.RequireCertManager(); err != nil {
		return err
	}
	if e.client != nil && !e.state.Cluster.Equal(p.Cluster) {
		return input.Errorf(input.Position{File: p.File}, `"cluster" has changed since the environment came up; run `+"`seatrial down` first")
	}
	ctx, fail := context.WithCancelCause(ctx)
	var images image.Set
	built := make(chan struct{})
	defer func() {
		fail(nil)
		<-built
	}()
	go func() {
		defer close(built)
		var err error
		if images, err = e.images.BuildAll(ctx, p.Config, e.Emit); err != nil {
			fail(err)
		}
	}()
	err := e.start(ctx, p)
	if err == nil {
		err = e.install(ctx, p, func() (image.Set, error) {
			<-built
			return images, e.offerImages(ctx, p, images)
		})
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (e *environment) start(ctx context.Context, p *project) error {
	if e.client != nil {
		return nil
	}
	return e.Emit.Step("start cluster", func() (string, error) {
		kubeconfig, err := e.cluster.Start(ctx, e.Home.Cache, p.Cluster)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err != nil {
			return "", p.blame(err)
		}
		client, err := kube.New(kubeconfig)
		if err != nil {
			return "", err
		}
		version, err := client.Typed.Discovery().ServerVersion()
		if err != nil {
			return "", fmt.Errorf("asking the new cluster for its version: %w", err)
		}
		e.state = State{Project: p.Dir, Started: time.Now(), Cluster: p.Cluster, Kubeconfig: string(kubeconfig), Kubernetes: version.GitVersion}
		if err := e.state.save(e.dir); err != nil {
			return "", err
		}
		e.client = client
		return e.state.DescribeCluster(), nil
	})
}

// DescribeCluster says in a few words what the cluster is.
func (s State) DescribeCluster() string {
	nodes := "1 node"
	if s.Cluster.Nodes != 1 {
		nodes = fmt.Sprintf("%d nodes", s.Cluster.Nodes)
	}
	return fmt.Sprintf("%s, Kubernetes %s, %s", s.Cluster.Provider, s.Kubernetes, nodes)
}

func (e *environment) offerImages(ctx context.Context, p *project, images image.Set) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	e.state.Images = images
	return e.cluster.SetImages(ctx, control.Images{Built: images, Mirrors: p.Mirrors})
}

func (e *environment) install(ctx context.Context, p *project, images func() (image.Set, error)) (err error) {
	defer func() { err = errors.Join(err, e.state.save(e.dir)) }()
	if !p.plan.HasBuiltinCertManager() {
		if err := e.cluster.StopCertManager(ctx); err != nil {
			return err
		}
	}
	e.state.Components = make([]ComponentState, len(p.plan))
	for i, component := range p.plan {
		e.state.Components[i].Name = component.Name
	}
	installer := install.Installer{Client: e.client, Images: images, StartCertManager: e.cluster.StartCertManager, Emit: e.Emit}
	for i, component := range p.plan {
		if err := installer.Install(ctx, component); err != nil {
			return err
		}
		e.state.Components[i].Ready = true
	}
	_, err = images() // tests may use images that no component does
	return err
}

func (e *environment) stop() error {
	if e.client == nil {
		return e.cluster.Stop()
	}
	return e.Emit.Step("stop cluster", func() (string, error) { return "", e.cluster.Stop() })
}

// discard stops a throwaway environment, whose failure to stop must not hide
// the command's result.
func (e *environment) discard() {
	if err := e.stop(); err != nil {
		e.Emit(event.Warning{Text: err.Error()})
	}
}
