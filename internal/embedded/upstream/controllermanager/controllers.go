package controllermanager

import (
	"context"
	"os"

	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	accountcontroller "k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/serviceaccount"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
)

// These are the stock controllers' names for their clients, which show in user agents.
const (
	garbageCollectorName = "generic-garbage-collector"
	namespaceDeleterName = "namespace-controller"
	caPublisherName      = "root-ca-cert-publisher"
	tokenControllerName  = "tokens-controller"
)

// controller runs until its context ends.
type controller func(context.Context)

// buildOwn builds the controllers that upstream's descriptors cannot. The informers must not have started.
func buildOwn(ctx context.Context, shared app.ControllerContext, tracker *fastpath.NamespaceTracker) ([]controller, error) {
	discovery, err := newDiscovery(shared)
	if err != nil {
		return nil, err
	}
	tokens, err := newTokenController(ctx, shared)
	if err != nil {
		return nil, err
	}
	publisher, err := newCAPublisher(shared)
	if err != nil {
		return nil, err
	}
	garbage, err := newGarbageCollector(ctx, shared, discovery)
	if err != nil {
		return nil, err
	}
	namespaces, err := newNamespaceDeleter(shared, fastpath.NamespaceDeleter{Discovery: discovery, Tracker: tracker})
	if err != nil {
		return nil, err
	}
	leaseClient, err := shared.NewClient(fastpath.LeaseReleaser)
	if err != nil {
		return nil, err
	}
	if err := fastpath.ReleaseLeases(ctx, leaseClient, shared.InformerFactory); err != nil {
		return nil, err
	}
	return []controller{tokens, publisher, garbage, namespaces}, nil
}

// newTokenController builds the stock controller, whose descriptor only app.Run can complete.
func newTokenController(ctx context.Context, shared app.ControllerContext) (controller, error) {
	settings := shared.ComponentConfig.SAController
	key, err := keyutil.PrivateKeyFromFile(settings.ServiceAccountKeyFile)
	if err != nil {
		return nil, err
	}
	signer, err := serviceaccount.JWTTokenGenerator(serviceaccount.LegacyIssuer, key)
	if err != nil {
		return nil, err
	}
	ca, err := os.ReadFile(settings.RootCAFile)
	if err != nil {
		return nil, err
	}
	client, err := shared.NewClient(tokenControllerName)
	if err != nil {
		return nil, err
	}
	core := shared.InformerFactory.Core().V1()
	options := accountcontroller.TokensControllerOptions{TokenGenerator: signer, RootCA: ca}
	tokens, err := accountcontroller.NewTokensController(klog.FromContext(ctx), core.ServiceAccounts(), core.Secrets(), client, options)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) { tokens.Run(ctx, int(settings.ConcurrentSATokenSyncs)) }, nil
}

func newCAPublisher(shared app.ControllerContext) (controller, error) {
	ca, err := os.ReadFile(shared.ComponentConfig.SAController.RootCAFile)
	if err != nil {
		return nil, err
	}
	client, err := shared.NewClient(caPublisherName)
	if err != nil {
		return nil, err
	}
	return fastpath.NewCAPublisher(client, shared.InformerFactory, ca)
}

func newGarbageCollector(ctx context.Context, shared app.ControllerContext, discovery *fastpath.Discovery) (controller, error) {
	client, err := shared.NewClient(garbageCollectorName)
	if err != nil {
		return nil, err
	}
	objects, err := metadataClient(shared, garbageCollectorName)
	if err != nil {
		return nil, err
	}
	collector, err := garbagecollector.NewComposedGarbageCollector(ctx, client, objects, shared.RESTMapper, shared.GraphBuilder)
	if err != nil {
		return nil, err
	}
	workers := int(shared.ComponentConfig.GarbageCollectorController.ConcurrentGCSyncs)
	return func(ctx context.Context) { fastpath.RunGarbageCollector(ctx, collector, workers, discovery) }, nil
}

// newNamespaceDeleter gives the deleter its clients.
func newNamespaceDeleter(shared app.ControllerContext, deleter fastpath.NamespaceDeleter) (controller, error) {
	var err error
	deleter.Client, err = shared.NewClient(namespaceDeleterName)
	if err != nil {
		return nil, err
	}
	deleter.Objects, err = metadataClient(shared, namespaceDeleterName)
	if err != nil {
		return nil, err
	}
	return deleter.Watch(shared.InformerFactory)
}

func newDiscovery(shared app.ControllerContext) (*fastpath.Discovery, error) {
	client, err := shared.ClientBuilder.DiscoveryClient(garbageCollectorName)
	if err != nil {
		return nil, err
	}
	return fastpath.NewDiscovery(client, shared.ObjectOrMetadataInformerFactory)
}

func metadataClient(shared app.ControllerContext, name string) (metadata.Interface, error) {
	config, err := shared.NewClientConfig(name)
	if err != nil {
		return nil, err
	}
	return metadata.NewForConfig(config)
}
