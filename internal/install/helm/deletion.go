package helm

import (
	"context"
	"time"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"

	"github.com/seatrial/seatrial/internal/kube"
)

// replaceDeletionWait gives Helm our wait for deleted objects and hooks. Its own takes an object
// that it has not yet heard of for gone, and then ends too early, or fails if it hears of it a moment later.
func replaceDeletionWait(ctx context.Context, configuration *action.Configuration, client *kube.Client) {
	configuration.KubeClient = deletionWaitClient{kubeClient: configuration.KubeClient.(kubeClient), ctx: ctx, client: client}
}

type deletionWaitClient struct {
	kubeClient
	// ctx is kept because Helm calls its client without one.
	ctx    context.Context
	client *kube.Client
}

func (c deletionWaitClient) GetWaiterWithOptions(strategy helmkube.WaitStrategy, options ...helmkube.WaitOption) (helmkube.Waiter, error) {
	own, err := c.kubeClient.GetWaiterWithOptions(strategy, options...)
	if err != nil {
		return nil, err
	}
	return deletionWaiter{Waiter: own, of: c}, nil
}

type deletionWaiter struct {
	helmkube.Waiter
	of deletionWaitClient
}

func (w deletionWaiter) WaitForDelete(resources helmkube.ResourceList, _ time.Duration) error {
	for i, object := range objectsOf(resources) {
		deleted := kube.Stored{Unstructured: object, Resource: resources[i].Mapping.Resource}
		if err := w.of.client.AwaitDeletion(w.of.ctx, deleted, nil); err != nil {
			return err
		}
	}
	return nil
}
