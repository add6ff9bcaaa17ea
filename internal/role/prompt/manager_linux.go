// Package prompt runs Kubernetes' controllers without the waits that serve only a
// cluster with several API servers or unreliable nodes. docs/fidelity.md lists them.
package prompt

import (
	"context"
	"errors"
	"os"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/controller-manager/pkg/clientbuilder"
	"k8s.io/controller-manager/pkg/healthz"
	"k8s.io/klog/v2"
	manager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	managerconfig "k8s.io/kubernetes/cmd/kube-controller-manager/app/config"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"
	accountcontroller "k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/serviceaccount"
)

// loop runs until its context ends.
type loop func(context.Context)

// RunControllers takes the steps of the controller manager's Run, which offers no
// way to reach its garbage collector.
func RunControllers(ctx context.Context, config *managerconfig.CompletedConfig, census *Census) error {
	config.EventBroadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: config.Client.CoreV1().Events("")})
	clients := clientbuilder.SimpleControllerClientBuilder{ClientConfig: config.Kubeconfig}
	shared, err := manager.CreateControllerContext(ctx, config, clients, clients)
	if err != nil {
		return err
	}
	descriptors := manager.NewControllerDescriptors()
	delete(descriptors, names.GarbageCollectorController)
	delete(descriptors, names.ServiceAccountTokenController)
	stock, err := manager.BuildControllers(ctx, shared, descriptors, nil, healthz.NewMutableHealthzHandler())
	if err != nil {
		return err
	}
	served, err := followKinds(shared)
	if err != nil {
		return err
	}
	tokens, tokensErr := tokenController(ctx, shared)
	garbage, garbageErr := garbageCollector(ctx, shared, served)
	namespaces, namespacesErr := namespaceEmptier(shared, served, census)
	if err := errors.Join(tokensErr, garbageErr, namespacesErr, freeLeases(ctx, shared)); err != nil {
		return err
	}
	shared.InformerFactory.Start(ctx.Done())
	shared.ObjectOrMetadataInformerFactory.Start(ctx.Done())
	close(shared.InformersStarted)
	for _, run := range []loop{tokens, garbage, namespaces} {
		go run(ctx)
	}
	manager.RunControllers(ctx, shared, stock, manager.ControllerStartJitter, config.ControllerShutdownTimeout)
	return context.Cause(ctx)
}

// tokenController is made here because only Run can complete its descriptor.
func tokenController(ctx context.Context, shared manager.ControllerContext) (loop, error) {
	settings, core := shared.ComponentConfig.SAController, shared.InformerFactory.Core().V1()
	key, keyErr := keyutil.PrivateKeyFromFile(settings.ServiceAccountKeyFile)
	ca, caErr := os.ReadFile(settings.RootCAFile)
	client, clientErr := shared.NewClient("tokens-controller")
	signer, err := serviceaccount.JWTTokenGenerator(serviceaccount.LegacyIssuer, key)
	if err := errors.Join(keyErr, caErr, clientErr, err); err != nil {
		return nil, err
	}
	options := accountcontroller.TokensControllerOptions{TokenGenerator: signer, RootCA: ca}
	controller, err := accountcontroller.NewTokensController(klog.FromContext(ctx), core.ServiceAccounts(), core.Secrets(), client, options)
	return func(ctx context.Context) { controller.Run(ctx, int(settings.ConcurrentSATokenSyncs)) }, err
}
