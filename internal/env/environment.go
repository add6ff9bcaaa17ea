package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/command"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/cluster/embedded"
	"github.com/seatrial/seatrial/internal/cluster/existing"
	"github.com/seatrial/seatrial/internal/cluster/kind"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

// reachLimit is how long a cluster that is said to be up may take to answer.
const reachLimit = 15 * time.Second

// environment is a cluster with a project's images and components.
type environment struct {
	Runner
	// dir is the path for variables. lastingDir is the same folder by a path that
	// holds after this process.
	dir, lastingDir string
	state           State
	provider        cluster.Provider
	// embedded is the provider again, if it is that one.
	embedded *embedded.Cluster
	// certManager is not used by the embedded cluster.
	certManager, forwarder *daemon.Process
	// images holds what it built until the cluster does.
	images  *image.Store
	secrets *secret.Set
	// client is nil until the cluster runs.
	client   *kube.Client
	answered bool
	// usedStubs are those that this command has learnt of.
	usedStubs []string
	// unlocked is set once other commands may change it, and lost once its end was reported.
	unlocked, lost bool
}

// environmentIn returns the environment that has a folder, whether or not it is up.
func (r Runner) environmentIn(dir string, state State) *environment {
	e := &environment{Runner: r, dir: r.Home.listable(dir), lastingDir: dir, state: state, images: image.OpenStore(r.Home.Cache), secrets: &secret.Set{}}
	e.Emit = r.Emit.Masking(e.secrets.Mask)
	e.learnVariables(state.Variables)
	switch settings := state.Cluster; settings.Provider {
	case config.Kind:
		e.provider = kind.Cluster{Name: e.clusterName(), Settings: settings, Dir: e.dir}
	case config.Existing:
		e.provider = existing.Cluster{Settings: settings}
	case config.Commands:
		e.provider = command.Cluster{Settings: settings, Name: e.clusterName(), Project: state.Project, Dir: e.dir, Variables: assignments(state.Variables), Emit: e.Emit}
	default:
		e.embedded = embedded.In(dir, r.Home.Cache, settings)
		e.provider = e.embedded
	}
	return e
}

// newEnvironment returns one for a project, which has not started.
func (r Runner) newEnvironment(dir string, p *project) *environment {
	return r.environmentIn(dir, State{Project: p.Dir, Cluster: p.Cluster, Options: p.options, Variables: p.Variables})
}

// clusterName differs for each environment, also between two homes.
func (e *environment) clusterName() string { return "seatrial-" + shortHash(e.lastingDir)[:10] }

// kept is false for a throwaway one.
func (e *environment) kept() bool { return e.lastingDir == e.Home.keptDir(e.state.Project) }

// saved returns what is left in a folder, even of a start that was cut short.
func (r Runner) saved(dir string) (*environment, error) {
	state, err := readState(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return r.environmentIn(dir, state), err
}

func (e *environment) save() error { return e.state.save(e.lastingDir) }

// running returns the environment of a project's folder, or nil if it is not up.
func (r Runner) running(project string) (*environment, error) {
	e, err := r.saved(r.Home.keptDir(project))
	if err != nil || !e.isUp() {
		return nil, err
	}
	return e, e.connect()
}

// isUp takes another provider's cluster to be there until `down`.
func (e *environment) isUp() bool {
	return e.state.Kubeconfig != "" && (e.embedded == nil || e.embedded.Running())
}

func (e *environment) connect() (err error) {
	beside := daemon.Settings{Kubeconfig: []byte(e.state.Kubeconfig), Dir: e.lastingDir, Kept: e.kept() && (e.embedded == nil || !e.embedded.Tied())}
	e.certManager, e.forwarder = &daemon.Process{Kind: daemon.CertManager, Settings: beside}, &daemon.Process{Kind: daemon.Forwarder, Settings: beside}
	connect := kube.NewRemote
	if e.embedded != nil {
		connect = kube.New
	}
	e.client, err = connect(beside.Kubeconfig)
	return err
}

func (e *environment) start(ctx context.Context, p *project) error {
	if e.client != nil {
		return e.reach(ctx)
	}
	step := "start cluster"
	if target, isExisting := e.provider.(existing.Cluster); isExisting {
		target.At = p.ClusterAt["kubeconfig"]
		step, e.provider = "reach cluster", target
	}
	return e.Emit.Step(step, func() (string, error) {
		// Saved first, so that `down` can delete a cluster whose creation was killed.
		if err := e.save(); err != nil {
			return "", err
		}
		kubeconfig, err := e.provider.Create(ctx)
		if err != nil || ctx.Err() != nil {
			return "", cmp.Or(ctx.Err(), p.blame(err))
		}
		e.state.Started, e.state.Kubeconfig = time.Now(), string(kubeconfig)
		if err = e.connect(); err == nil {
			err = e.askVersion(ctx)
		}
		if err == nil {
			err = e.save()
		}
		if err != nil {
			e.client = nil
			return "", err
		}
		if wanted := p.Cluster.Version; !isVersion(e.state.Kubernetes, wanted) {
			e.Emit(event.Warning{Text: fmt.Sprintf(`the cluster runs Kubernetes %s, not the "version" %s`, e.state.Kubernetes, wanted)})
		}
		return e.state.DescribeCluster(), nil
	})
}

// reach checks a cluster that was up before, and says which it is unless it is ours.
func (e *environment) reach(ctx context.Context) error {
	if e.answered {
		return nil
	}
	if err := e.askVersion(ctx); err != nil {
		return cmp.Or(e.loss(), fmt.Errorf("%w; if it is gone, run `seatrial down`", err))
	}
	if e.state.Cluster.Provider == config.Existing {
		e.Emit(event.Note{Text: "the target is " + e.state.DescribeCluster()})
	}
	return nil
}

func (e *environment) askVersion(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, reachLimit)
	defer cancel()
	answer, err := e.client.Typed.Discovery().ServerVersionWithContext(limited)
	if err == nil {
		// Anyone may ask for the version, so this is what shows a bad login.
		_, err = e.client.Typed.Discovery().ServerGroupsWithContext(limited)
	}
	if failed, isRequest := errors.AsType[*url.Error](err); isRequest {
		err = failed.Err
	}
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("cannot reach the cluster at %s: %w", e.client.REST.Host, err))
	}
	e.state.Kubernetes, e.answered = answer.GitVersion, true
	return nil
}

// isVersion reports whether a cluster's version is the wanted one, or one of its patches.
func isVersion(actual, wanted string) bool {
	rest, found := strings.CutPrefix(actual, wanted)
	return wanted == "" || found && (rest == "" || strings.ContainsAny(rest[:1], ".-+"))
}

// untie lets what this process has started outlive it.
func (e *environment) untie() error {
	if e.embedded == nil {
		return nil
	}
	e.forwarder.Keep()
	return e.embedded.Keep()
}

// stop removes the environment. If its cluster cannot be deleted, its folder
// stays for another try.
func (e *environment) stop(ctx context.Context) error {
	for _, kind := range []daemon.Kind{daemon.CertManager, daemon.Forwarder} {
		_ = (&daemon.Process{Kind: kind, Settings: daemon.Settings{Dir: e.dir}}).Stop(ctx) // It also exits when its folder goes.
	}
	remove := func() (string, error) { return "", e.provider.Delete() }
	var err error
	switch {
	case e.embedded != nil && e.client == nil:
		_, err = remove()
	case e.embedded != nil, e.state.Cluster.Provider != config.Existing && exists(filepath.Join(e.dir, stateFile)):
		err = e.Emit.Step("stop cluster", remove)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(e.lastingDir)
}

// discard stops an environment whose failure to stop must not hide the command's result.
func (e *environment) discard(ctx context.Context) {
	e.warn(e.stop(context.WithoutCancel(ctx)))
	e.Home.tidyCache() // A build or a node may have been cut short.
}
