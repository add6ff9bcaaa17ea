// Package fastpath spares the API server and the controllers the waits that serve only a
// cluster with several API servers or unreliable nodes. docs/reference/fidelity.md lists them.
package fastpath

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
	"k8s.io/kubernetes/pkg/controller/certificates/rootcacertpublisher"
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
	delete(descriptors, names.RootCACertificatePublisherController)
	stock, err := manager.BuildControllers(ctx, shared, descriptors, nil, healthz.NewMutableHealthzHandler())
	if err != nil {
		return err
	}
	served, err := followKinds(shared)
	if err != nil {
		return err
	}
	tokens, tokensErr := tokenController(ctx, shared)
	publisher, publisherErr := caPublisher(shared)
	garbage, garbageErr := garbageCollector(ctx, shared, served)
	namespaces, namespacesErr := namespaceEmptier(shared, served, census)
	if err := errors.Join(tokensErr, publisherErr, garbageErr, namespacesErr, freeLeases(ctx, shared)); err != nil {
		return err
	}
	shared.InformerFactory.Start(ctx.Done())
	shared.ObjectOrMetadataInformerFactory.Start(ctx.Done())
	close(shared.InformersStarted)
	for _, run := range []loop{tokens, publisher, garbage, namespaces} {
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

// caPublisher is upstream's with more than its one worker. It tries to restore the CA of
// a namespace that was emptied, and admission sleeps for 50 ms before it refuses that.
func caPublisher(shared manager.ControllerContext) (loop, error) {
	const workers = 8
	core := shared.InformerFactory.Core().V1()
	ca, caErr := os.ReadFile(shared.ComponentConfig.SAController.RootCAFile)
	client, err := shared.NewClient("root-ca-cert-publisher")
	if err := errors.Join(caErr, err); err != nil {
		return nil, err
	}
	publisher, err := rootcacertpublisher.NewPublisher(core.ConfigMaps(), core.Namespaces(), client, ca)
	return func(ctx context.Context) { publisher.Run(ctx, workers) }, err
}
