package fastpath

import (
	"context"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	manager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
)

// collectorPause is the least time between two looks for new kinds.
const collectorPause = 400 * time.Millisecond

// garbageCollector is upstream's, told of a new kind at once instead of within 30 s.
func garbageCollector(ctx context.Context, shared manager.ControllerContext, served *kinds) (loop, error) {
	const name = "generic-garbage-collector"
	client, err := shared.NewClient(name)
	if err != nil {
		return nil, err
	}
	objects, err := metadataClient(shared, name)
	if err != nil {
		return nil, err
	}
	collector, err := garbagecollector.NewComposedGarbageCollector(ctx, client, objects, shared.RESTMapper, shared.GraphBuilder)
	return func(ctx context.Context) {
		// As this interface alone, so that the collector finds no other way to ask.
		source := struct {
			discovery.ServerResourcesInterface
		}{patientKinds{served, ctx}}
		go collector.Sync(ctx, source, collectorPause)
		collector.Run(ctx, int(shared.ComponentConfig.GarbageCollectorController.ConcurrentGCSyncs), stockPeriod)
	}, err
}

func metadataClient(shared manager.ControllerContext, name string) (metadata.Interface, error) {
	config, err := shared.NewClientConfig(name)
	if err != nil {
		return nil, err
	}
	return metadata.NewForConfig(config)
}
