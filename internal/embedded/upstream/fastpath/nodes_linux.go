package fastpath

import (
	"context"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// graphLag is short, since a refusal that is meant costs that much too.
const graphLag = 60 * time.Millisecond

// PatientWithNodes asks again before it refuses a node. A kubelet may learn of a pod
// before the authorizer does, and after a refusal it backs off for seconds.
type PatientWithNodes struct{ authorizer.Authorizer }

// Authorize gives the last answer.
func (p PatientWithNodes) Authorize(ctx context.Context, asked authorizer.Attributes) (decision authorizer.Decision, reason string, err error) {
	retryFor(ctx, graphLag, func() bool {
		decision, reason, err = p.Authorizer.Authorize(ctx, asked)
		return decision == authorizer.DecisionAllow || asked.GetUser() == nil || !slices.Contains(asked.GetUser().GetGroups(), user.NodesGroup)
	})
	return decision, reason, err
}
