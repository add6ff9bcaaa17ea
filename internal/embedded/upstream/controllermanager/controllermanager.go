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

// RunWithFastPaths takes the steps of app.Run, which offers no way to reach its garbage
// collector. The tracker must be among the API server's admission plugins.
func (m *Manager) RunWithFastPaths(ctx context.Context, tracker *fastpath.NamespaceTracker) error {
	completed, err := m.config(ctx)
	if err != nil {
		return err
	}
	completed.EventBroadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: completed.Client.CoreV1().Events("")})
	clients := clientbuilder.SimpleControllerClientBuilder{ClientConfig: completed.Kubeconfig}
	shared, err := app.CreateControllerContext(ctx, completed, clients, clients)
	if err != nil {
		return err
	}
	descriptors := app.NewControllerDescriptors()
	// buildOwn has these three.
	delete(descriptors, names.GarbageCollectorController)
	delete(descriptors, names.ServiceAccountTokenController)
	delete(descriptors, names.RootCACertificatePublisherController)
	stock, err := app.BuildControllers(ctx, shared, descriptors, nil, healthz.NewMutableHealthzHandler())
	if err != nil {
		return err
	}
	own, err := buildOwn(ctx, shared, tracker)
	if err != nil {
		return err
	}
	shared.InformerFactory.Start(ctx.Done())
	shared.ObjectOrMetadataInformerFactory.Start(ctx.Done())
	close(shared.InformersStarted)
	for _, run := range own {
		go run(ctx)
	}
	app.RunControllers(ctx, shared, stock, app.ControllerStartJitter, completed.ControllerShutdownTimeout)
	return context.Cause(ctx)
}
