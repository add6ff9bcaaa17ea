package fastpath

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controller"
)

// nodeGraphLag is short, since a correct refusal of a node is delayed by as much.
const nodeGraphLag = 60 * time.Millisecond

// RetryNodeAuthorization returns next, but asks it again before it refuses a node. A kubelet
// may learn of a pod before the node authorizer does, and backs off for seconds after a refusal.
func RetryNodeAuthorization(next authorizer.Authorizer) authorizer.Authorizer {
	return nodeRetrier{next}
}

type nodeRetrier struct{ authorizer.Authorizer }

func (n nodeRetrier) Authorize(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	if who := request.GetUser(); who == nil || !slices.Contains(who.GetGroups(), user.NodesGroup) {
		return n.Authorizer.Authorize(ctx, request)
	}
	var (
		decision authorizer.Decision
		reason   string
		err      error
	)
	retryFor(ctx, nodeGraphLag, func() bool {
		decision, reason, err = n.Authorizer.Authorize(ctx, request)
		return decision == authorizer.DecisionAllow
	})
	return decision, reason, err
}

// UntaintReadyNode removes the taint with which a Node is admitted. The node lifecycle
// controller would do so too, but it looks only every 0.1 s whether it may start.
func UntaintReadyNode(ctx context.Context, client kubernetes.Interface, name string) error {
	notReady := &corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	return controller.RemoveTaintOffNode(ctx, client, name, nil, notReady)
}
