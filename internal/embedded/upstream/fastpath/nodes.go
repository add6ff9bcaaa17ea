package fastpath

import (
	"context"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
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
