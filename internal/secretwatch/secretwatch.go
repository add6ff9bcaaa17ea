// Package secretwatch teaches a secret.Set the values of a cluster's Secrets, so
// that they can be masked in logs and reports.
package secretwatch

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// syncTimeout keeps a cluster that has stopped answering from holding up the run.
const syncTimeout = 20 * time.Second

var allSecrets = kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("secrets")}

// Start returns when set knows the Secrets that exist. It goes on adding new
// values until ctx ends, and warns if Secrets may not be listed.
func Start(ctx context.Context, client *kube.Client, set *secret.Set, emit event.Sink) {
	listed := make(chan struct{})
	markListed := sync.OnceFunc(func() { close(listed) })
	go func() {
		defer markListed()
		versions := map[types.UID]string{}
		err := client.Until(ctx, allSecrets, func(found []*unstructured.Unstructured) (bool, error) {
			for _, object := range found {
				if versions[object.GetUID()] != object.GetResourceVersion() {
					versions[object.GetUID()] = object.GetResourceVersion()
					set.Learn(object.Object)
				}
			}
			markListed()
			return false, nil
		})
		if ctx.Err() == nil {
			emit(event.Warning{Text: "the values of the cluster's Secrets will not be masked in output and reports: " + err.Error()})
		}
	}()
	<-listed
}

// Sync adds the Secrets that the watch may not have delivered yet. If they
// cannot be listed, set stays as it is, and Start has warned of that.
func Sync(ctx context.Context, client *kube.Client, set *secret.Set) {
	ctx, cancel := loadaware.WithTimeout(ctx, syncTimeout)
	defer cancel()
	list, err := client.Dynamic.Resource(allSecrets.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, object := range list.Items {
		set.Learn(object.Object)
	}
}
