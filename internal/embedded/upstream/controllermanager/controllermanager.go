// Package controllermanager starts kube-controller-manager without its command,
// either unchanged or with the fast paths.
package controllermanager

import (
	"context"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/controller-manager/pkg/clientbuilder"
	"k8s.io/controller-manager/pkg/healthz"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/config"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/options"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/settings"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
)

// Manager is a controller manager whose flags have been parsed.
type Manager struct {
	options *options.KubeControllerManagerOptions
}

// New parses kube-controller-manager's flags.
func New(flags []string) (*Manager, error) {
	o, err := options.NewKubeControllerManagerOptions()
	if err != nil {
		return nil, err
	}
	named := o.Flags(app.KnownControllers(), app.ControllersDisabledByDefault(), app.ControllerAliases())
	o.ParsedFlags = &named
	if err := settings.ParseFlags("the controller manager", named, flags); err != nil {
		return nil, err
	}
	return &Manager{options: o}, nil
}

func (m *Manager) config(ctx context.Context) (*config.CompletedConfig, error) {
	draft, err := m.options.Config(ctx, app.KnownControllers(), app.ControllersDisabledByDefault(), app.ControllerAliases())
	if err != nil {
		return nil, err
	}
	return draft.Complete(), nil
}

// Run runs the stock controllers until ctx ends.
func (m *Manager) Run(ctx context.Context) error {
	completed, err := m.config(ctx)
	if err != nil {
		return err
	}
	return app.Run(ctx, completed)
}

// RunWithFastPaths runs the stock controllers and the fast paths until ctx ends.
// The tracker must be among the API server's admission plugins.
func (m *Manager) RunWithFastPaths(ctx context.Context, tracker *fastpath.NamespaceTracker) error {
	completed, err := m.config(ctx)
	if err != nil {
		return err
	}
	replaced := []string{names.GarbageCollectorController, names.RootCACertificatePublisherController}
	return run(ctx, completed, replaced, func(shared app.ControllerContext) ([]controller, error) { return buildOwn(ctx, shared, tracker) })
}

// run takes the steps of app.Run, which offers no way to reach its garbage collector. It leaves
// to build the controllers that are replaced, and the token controller.
func run(
	ctx context.Context, completed *config.CompletedConfig, replaced []string, build func(app.ControllerContext) ([]controller, error),
) error {
	completed.EventBroadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: completed.Client.CoreV1().Events("")})
	clients := clientbuilder.SimpleControllerClientBuilder{ClientConfig: completed.Kubeconfig}
	shared, err := app.CreateControllerContext(ctx, completed, clients, clients)
	if err != nil {
		return err
	}
	descriptors := app.NewControllerDescriptors()
	delete(descriptors, names.ServiceAccountTokenController)
	for _, name := range replaced {
		delete(descriptors, name)
	}
	stock, err := app.BuildControllers(ctx, shared, descriptors, nil, healthz.NewMutableHealthzHandler())
	if err != nil {
		return err
	}
	own, err := build(shared)
	if err != nil {
		return err
	}
	shared.InformerFactory.Start(ctx.Done())
	shared.ObjectOrMetadataInformerFactory.Start(ctx.Done())
	close(shared.InformersStarted)
	for _, work := range own {
		go work(ctx)
	}
	app.RunControllers(ctx, shared, stock, app.ControllerStartJitter, completed.ControllerShutdownTimeout)
	<-ctx.Done() // There may have been no stock controller to wait for.
	return context.Cause(ctx)
}
