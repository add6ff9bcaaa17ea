package fastpath

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/kube"
)

// LeaseReleaser is the field manager of a lease that ReleaseLeases has released.
const LeaseReleaser = "lease-releaser"

// ReleaseLeases releases the leases of each deleted pod once its containers have stopped, as
// a leader with ReleaseOnCancel would. It adds its informers to a factory that has not started.
func ReleaseLeases(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory) error {
	leases := factory.Coordination().V1().Leases().Informer().GetStore()
	_, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(_, object any) {
			pod := object.(*corev1.Pod)
			if pod.DeletionTimestamp == nil || !kube.HasStopped(pod) {
				return
			}
			for _, stored := range leases.List() {
				if lease := stored.(*coordinationv1.Lease); kube.HoldsLease(pod, lease) {
					release(ctx, client, lease)
				}
			}
		},
	})
	return err
}

// release ignores a failure, which only leaves the lease to expire.
func release(ctx context.Context, client kubernetes.Interface, lease *coordinationv1.Lease) {
	lease = lease.DeepCopy()
	lease.Spec.HolderIdentity = new("")
	_, _ = client.CoordinationV1().Leases(lease.Namespace).Update(ctx, lease, metav1.UpdateOptions{FieldManager: LeaseReleaser})
}
