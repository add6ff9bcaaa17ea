package fastpath

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
)

const (
	// stockSyncPeriod is how often the stock garbage collector looks for new resources.
	stockSyncPeriod = 30 * time.Second
	// minSyncPeriod is the least time between two looks.
	minSyncPeriod = 400 * time.Millisecond
)

// RunGarbageCollector runs the stock collector until ctx ends. It learns of a new
// resource at once, and not only at its next periodic look.
func RunGarbageCollector(ctx context.Context, collector *garbagecollector.GarbageCollector, workers int, served *Discovery) {
	go collector.Sync(ctx, blockingDiscovery{ServerResourcesInterface: served.client, served: served, ctx: ctx}, minSyncPeriod)
	collector.Run(ctx, workers, stockSyncPeriod)
}

// blockingDiscovery delays each answer until it may differ from the previous one. It embeds
// only the narrow interface, since the collector would prefer a method that takes a context.
type blockingDiscovery struct {
	discovery.ServerResourcesInterface
	served *Discovery
	ctx    context.Context
}

func (b blockingDiscovery) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	pause := stockSyncPeriod
	if b.served.needsAnotherLook() {
		pause = 0
	}
	select {
	case <-b.served.changes:
	case <-time.After(pause):
	case <-b.ctx.Done():
		return nil, b.ctx.Err()
	}
	return b.served.fresh()
}
