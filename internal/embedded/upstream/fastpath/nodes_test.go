package fastpath

import (
	"context"
	"testing"
	"testing/synctest"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

func TestOnlyANodesRefusalIsRetried(t *testing.T) {
	node := &user.DefaultInfo{Name: "system:node:node-1", Groups: []string{user.NodesGroup}}
	for _, test := range []struct {
		name     string
		user     user.Info
		refusals int
		want     authorizer.Decision
	}{
		{"a node that the authorizer soon knows", node, 3, authorizer.DecisionAllow},
		{"a node without the permission", node, 1000, authorizer.DecisionNoOpinion},
		{"a user", &user.DefaultInfo{Name: "alice"}, 1, authorizer.DecisionNoOpinion},
		{"nobody", nil, 1, authorizer.DecisionNoOpinion},
	} {
		synctest.Test(t, func(t *testing.T) {
			fake := authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
				test.refusals--
				if test.refusals >= 0 {
					return authorizer.DecisionNoOpinion, "no relationship", nil
				}
				return authorizer.DecisionAllow, "", nil
			})
			got, _, err := RetryNodeAuthorization(fake).Authorize(t.Context(), authorizer.AttributesRecord{User: test.user})
			if got != test.want || err != nil {
				t.Errorf("%s gets %v, %v; want %v", test.name, got, err, test.want)
			}
		})
	}
}
