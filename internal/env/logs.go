package env

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/operator/logs"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secretwatch"
)

// clusterLog names the cluster's own log, unless a component has that name.
const clusterLog = "cluster"

var errWentDown = errors.New("the environment is down")

// Logs emits the log of a component, or with no name those of all components' pods.
func (r Runner) Logs(ctx context.Context, dir, name string, options logs.Options) error {
	project, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	known := r.Names(project).Logs
	if name != "" && len(known) > 0 && !slices.Contains(known, name) {
		return input.Errorf(input.Position{}, "there is no component %q%s", name, listed(name, known))
	}
	e, err := r.mustBeUp(project)
	if err != nil {
		// The log is what says why a cluster has stopped.
		if dead, _ := r.saved(r.Home.keptDir(project)); name == clusterLog && dead.embedded != nil && exists(dead.embedded.LogFile()) {
			dead.Emit(event.Warning{Text: "the environment is not up; this is the log that it left"})
			options.Follow = false
			return logs.File(ctx, dead.embedded.LogFile(), logs.AnyProcess, options, dead.Emit)
		}
		return err
	}
	if err := e.reach(ctx); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	if options.Follow {
		go e.onceDown(ctx, func() { end(errWentDown) })
	}
	if err = e.logs(ctx, name, options); errors.Is(context.Cause(ctx), errWentDown) {
		r.Emit(event.Note{Text: errWentDown.Error()})
		return e.withRemedy(e.death())
	}
	return e.secrets.MaskError(err)
}

func listed(name string, known []string) string {
	return "; there are " + strings.Join(known, ", ") + input.Suggest(name, known)
}

func (e *environment) logs(ctx context.Context, name string, options logs.Options) error {
	secretwatch.Start(ctx, e.client, e.secrets)
	e.learnCredentials()

	project := e.outline(e.state.Project)
	var component config.Component
	if i := slices.IndexFunc(project.Components, func(c config.Component) bool { return c.Name == name }); i >= 0 {
		component = project.Components[i]
	}
	installed := func(ctx context.Context) ([]corev1.ObjectReference, error) {
		return install.ObjectsOf(ctx, e.client, e.owner(), name)
	}
	pods := logs.Pods{Client: e.client, Options: options, Emit: e.Emit, Subject: "the project", Owners: installed, BeforeReading: func(ctx context.Context) { secretwatch.Sync(ctx, e.client, e.secrets) }}
	ofCluster := name == clusterLog && component.Name == "" && !slices.Contains(e.state.componentNames(), name)
	if name == "" && len(project.Components)+len(e.state.Components) == 0 {
		e.Emit(event.Note{Text: "there are no components, so this is the cluster's own log"})
		ofCluster = true
	}
	switch {
	case ofCluster && e.embedded != nil:
		return logs.File(ctx, e.embedded.LogFile(), logs.AnyProcess, options, e.Emit)
	case ofCluster:
		pods.Subject, pods.Namespace, pods.Owners = "the namespace "+metav1.NamespaceSystem, metav1.NamespaceSystem, nil
	case component.Run != "":
		return input.Errorf(component.At, "the component %q is a command, so its pods are not known; use `seatrial kubectl logs`", name)
	case component.Builtin == config.CertManager && component.Version == "":
		if beside := filepath.Join(e.dir, daemon.CertManager.Log()); exists(beside) {
			return logs.File(ctx, beside, logs.AnyProcess, options, e.Emit)
		}
		if e.embedded != nil {
			return logs.File(ctx, e.embedded.LogFile(), logs.OutsideCluster, options, e.Emit)
		}
		return errors.New("seatrial runs no cert-manager for this cluster; if it has its own, use `seatrial kubectl logs`")
	case name != "":
		pods.Subject = fmt.Sprintf("the component %q", name)
	}
	return pods.Read(ctx)
}

// onceDown polls, since to a watch a cluster that is gone looks like one that is busy.
func (e *environment) onceDown(ctx context.Context, act func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		if now, _ := e.saved(e.lastingDir); !now.isUp() || !now.state.Started.Equal(e.state.Started) {
			act()
			return
		}
	}
}
