package environment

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
	"github.com/seatrial/seatrial/internal/state"
)

// clusterLog names the cluster's own log, unless a component has that name.
const clusterLog = "cluster"

var errWentDown = errors.New("the environment is down")

// Logs emits the log of a component, or with no name those of all components' pods.
func (m Manager) Logs(ctx context.Context, dir, name string, options logs.Options) error {
	projectDir, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	known := m.Names(projectDir).Logs
	if name != "" && len(known) > 0 && !slices.Contains(known, name) {
		return input.Errorf(input.Position{}, "there is no component %q; there are %s%s",
			name, strings.Join(known, ", "), input.Suggest(name, known))
	}
	e, err := m.requireUp(projectDir)
	if err != nil {
		// The log is what says why a cluster has stopped.
		previous, _ := m.find(projectDir)
		if name != clusterLog || !state.Exists(previous.cluster.LogFile()) {
			return err
		}
		previous.Emit(event.Warning{Text: "the environment is not up; this is the log that it left"})
		options.Follow = false
		return logs.File(ctx, previous.cluster.LogFile(), logs.AnyProcess, options, previous.Emit)
	}
	if err := e.verify(ctx); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	if options.Follow {
		go e.whenDown(ctx, func() { end(errWentDown) })
	}
	err = e.logs(ctx, name, options)
	if errors.Is(context.Cause(ctx), errWentDown) {
		m.Emit(event.Note{Text: errWentDown.Error()})
		return e.withRemedy(e.exitError())
	}
	return e.secrets.MaskError(err)
}

func (e *Environment) logs(ctx context.Context, name string, options logs.Options) error {
	secretwatch.Start(ctx, e.client, e.secrets, e.Emit)
	e.maskCredentials()
	pods := &logs.Pods{Client: e.client, Options: options, Emit: e.Emit}
	pods.BeforeReading = func(ctx context.Context) { secretwatch.Sync(ctx, e.client, e.secrets) }

	components := e.manager.Outline(e.state.Project).Components
	var component config.Component
	if i := slices.IndexFunc(components, func(c config.Component) bool { return c.Name == name }); i >= 0 {
		component = components[i]
	}
	switch {
	case name == "" && len(components) == 0 && len(e.state.Components) == 0:
		e.Emit(event.Note{Text: "there are no components, so this is the cluster's own log"})
		return e.clusterLogs(ctx, pods)
	case name == clusterLog && component.Name == "" && !slices.Contains(e.state.ComponentNames(), name):
		return e.clusterLogs(ctx, pods)
	case component.Run != "":
		return input.Errorf(component.At, "the component %q is a command, so its pods are not known; use `seatrial kubectl logs`", name)
	case component.Builtin == config.CertManager && component.Version == "":
		return e.certManagerLogs(ctx, options)
	}
	pods.Subject = "the project"
	if name != "" {
		pods.Subject = fmt.Sprintf("the component %q", name)
	}
	pods.Owners = func(ctx context.Context) ([]corev1.ObjectReference, error) {
		return install.ObjectsOf(ctx, e.client, e.installID(), name)
	}
	return pods.Read(ctx)
}

func (e *Environment) clusterLogs(ctx context.Context, pods *logs.Pods) error {
	if file := e.cluster.LogFile(); file != "" {
		return logs.File(ctx, file, logs.AnyProcess, pods.Options, e.Emit)
	}
	pods.Subject = "the namespace " + metav1.NamespaceSystem
	pods.Namespace = metav1.NamespaceSystem
	return pods.Read(ctx)
}

func (e *Environment) certManagerLogs(ctx context.Context, options logs.Options) error {
	if file := filepath.Join(e.dirAlias, daemon.CertManager.Log()); state.Exists(file) {
		return logs.File(ctx, file, logs.AnyProcess, options, e.Emit)
	}
	if file := e.cluster.LogFile(); file != "" {
		return logs.File(ctx, file, logs.OutsideCluster, options, e.Emit)
	}
	return errors.New("seatrial runs no cert-manager for this cluster; if it has its own, use `seatrial kubectl logs`")
}

// whenDown polls, since to a watch a cluster that is gone looks like one that is busy.
func (e *Environment) whenDown(ctx context.Context, act func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		current, _ := e.manager.read(e.dir)
		if !current.isUp() || !current.state.Started.Equal(e.state.Started) {
			act()
			return
		}
	}
}
