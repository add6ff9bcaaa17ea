package fastpath

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	manager "k8s.io/kubernetes/cmd/kube-controller-manager/app"

	"github.com/seatrial/seatrial/internal/kube"
)

// freeLeases gives up the leases of a deleted pod once its containers have stopped,
// as a leader that tidies up would. A failure only leaves them to expire.
func freeLeases(ctx context.Context, shared manager.ControllerContext) error {
	const name = "lease-releaser"
	client, err := shared.NewClient(name)
	if err != nil {
		return err
	}
	leases := shared.InformerFactory.Coordination().V1().Leases().Informer().GetStore()
	_, err = shared.InformerFactory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(_, object any) {
			pod := object.(*corev1.Pod)
			if pod.DeletionTimestamp == nil || !kube.HasStopped(pod) {
				return
			}
			for _, stored := range leases.List() {
				if lease := stored.(*coordinationv1.Lease); kube.HoldsLease(pod, lease) {
					lease = lease.DeepCopy()
					lease.Spec.HolderIdentity = new("")
					_, _ = client.CoordinationV1().Leases(lease.Namespace).Update(ctx, lease, metav1.UpdateOptions{FieldManager: name})
				}
			}
		},
	})
	return err
}
