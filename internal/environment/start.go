package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// answerTimeout is how long a cluster that is said to be up may take to answer.
const answerTimeout = 15 * time.Second

// start creates the cluster, or checks the one that was up before.
func (e *Environment) start(ctx context.Context, p *project.Project) error {
	if e.phase != notStarted {
		return e.verify(ctx)
	}
	step := "start cluster"
	if e.traits.Preexisting {
		step = "reach cluster"
	}
	return e.manager.Emit.Step(step, func() (string, error) {
		if err := e.create(ctx); err != nil {
			// A cluster that never answered is deleted like one that never started.
			e.phase, e.client = notStarted, nil
			return "", err
		}
		if !p.AcceptsKubernetes(e.state.Kubernetes) {
			text := fmt.Sprintf(`the cluster runs Kubernetes %s, not the "version" %s`, e.state.Kubernetes, p.Cluster.Version)
			e.Emit(event.Warning{Text: text})
		}
		return e.describeCluster(), nil
	})
}

func (e *Environment) create(ctx context.Context) error {
	if err := e.nameMachine(); err != nil {
		return err
	}
	// Saved first, so that `down` can delete a cluster whose creation was killed.
	if err := e.save(); err != nil {
		return err
	}
	kubeconfig, err := e.cluster.Create(ctx)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	e.state.Started = time.Now()
	e.state.Kubeconfig = string(kubeconfig)
	if err := e.connect(); err != nil {
		return err
	}
	if err := e.askVersion(ctx); err != nil {
		return err
	}
	return e.save()
}

// connect makes the client and finds the daemons. It sends no request.
func (e *Environment) connect() error {
	kubeconfig := []byte(e.state.Kubeconfig)
	client, err := e.cluster.Connect(kubeconfig)
	if err != nil {
		return err
	}
	e.client, e.phase = client, connected

	// The daemons live as long as the cluster does.
	child, isChild := e.cluster.(cluster.ChildProcess)
	endsWithCommand := e.isThrowaway() || isChild && child.Attached()
	settings := daemon.Settings{Kubeconfig: kubeconfig, Dir: e.dir, Kept: !endsWithCommand}
	e.certManager = &daemon.Process{Kind: daemon.CertManager, Settings: settings}
	e.forwarder = &daemon.Process{Kind: daemon.Forwarder, Settings: settings}
	e.hostCommands = &daemon.Process{Kind: daemon.HostCommands, Settings: settings}
	return nil
}

// verify checks a cluster that was up before. If the cluster is the user's own, it says which one that is.
func (e *Environment) verify(ctx context.Context) error {
	if e.phase >= verified {
		return nil
	}
	if err := e.askVersion(ctx); err != nil {
		if exitErr := e.reportExit(); exitErr != nil {
			return exitErr
		}
		if _, isWatched := e.cluster.(cluster.Watched); isWatched {
			return err
		}
		return fmt.Errorf("%w; if it is gone, run `seatrial down`", err)
	}
	if e.traits.Preexisting {
		e.Emit(event.Note{Text: "the target is " + e.describeCluster()})
	}
	return nil
}

// askVersion sets no limit for a cluster whose processes show whether it hangs.
func (e *Environment) askVersion(ctx context.Context) error {
	if _, isWatched := e.cluster.(cluster.Watched); isWatched {
		return e.whileAnswering(ctx, func(answering context.Context) error { return e.requestVersion(ctx, answering) })
	}
	limited, cancel := loadaware.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return e.requestVersion(ctx, limited)
}

// requestVersion tells the end of ctx, which is an interrupt, from the end of limited.
func (e *Environment) requestVersion(ctx, limited context.Context) error {
	discovery := e.client.Typed.Discovery()
	answer, err := discovery.ServerVersionWithContext(limited)
	if err != nil {
		return e.unreachable(ctx, err)
	}
	// Anyone may ask for the version, so it is this request that shows a bad login.
	if _, err := discovery.ServerGroupsWithContext(limited); err != nil {
		return e.unreachable(ctx, err)
	}
	e.state.Kubernetes = answer.GitVersion
	e.phase = verified
	return nil
}

func (e *Environment) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, isRequest := errors.AsType[*url.Error](err); isRequest {
		err = failed.Err
	}
	return fmt.Errorf("cannot reach the cluster at %s: %w", e.client.REST.Host, err)
}

// describeCluster says in a few words what the cluster is.
func (e *Environment) describeCluster() string {
	return e.describeClusterWith(e.cluster.Describe([]byte(e.state.Kubeconfig)))
}

func (e *Environment) describeClusterWith(detail string) string {
	description := fmt.Sprintf("%s, Kubernetes %s", e.state.Cluster.Provider, e.state.Kubernetes)
	if detail != "" {
		description += ", " + detail
	}
	return description
}
