package fastpath

import (
	"context"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controller/certificates/rootcacertpublisher"
)

const caPublisherWorkers = 8

// NewCAPublisher returns a function that runs the stock publisher of kube-root-ca.crt with more
// than its one worker. It tries to restore the ConfigMap of each namespace that was deleted,
// and admission sleeps for 50 ms before it refuses that, which would hold up new namespaces.
func NewCAPublisher(client kubernetes.Interface, factory informers.SharedInformerFactory, ca []byte) (func(context.Context), error) {
	core := factory.Core().V1()
	publisher, err := rootcacertpublisher.NewPublisher(core.ConfigMaps(), core.Namespaces(), client, ca)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) { publisher.Run(ctx, caPublisherWorkers) }, nil
}
