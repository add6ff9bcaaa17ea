package evidence

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
)

var secrets = kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("secrets")}

// WatchSecrets learns the cluster's Secrets, and returns when it knows those that
// exist. It goes on learning until ctx ends.
func (c *Collector) WatchSecrets(ctx context.Context) {
	listed := make(chan struct{})
	announce := sync.OnceFunc(func() { close(listed) })
	go func() {
		defer announce()
		known := map[types.UID]string{}
		_ = c.Client.Until(ctx, secrets, func(found []*unstructured.Unstructured) (bool, error) {
			for _, object := range found {
				if known[object.GetUID()] != object.GetResourceVersion() {
					known[object.GetUID()] = object.GetResourceVersion()
					c.Secrets.Learn(object.Object)
				}
			}
			announce()
			return false, nil
		})
	}()
	<-listed
}

// SyncSecrets learns the Secrets that the watch may not have brought yet.
func (c *Collector) SyncSecrets(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, collectLimit)
	defer cancel()
	if list, err := c.Client.Dynamic.Resource(secrets.Resource).List(ctx, metav1.ListOptions{}); err == nil {
		for _, object := range list.Items {
			c.Secrets.Learn(object.Object)
		}
	}
}
