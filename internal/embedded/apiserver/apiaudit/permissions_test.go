package apiaudit

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

const (
	allow = authorizer.DecisionAllow
	deny  = authorizer.DecisionNoOpinion
)

func TestWhichPermissionsAreRecorded(t *testing.T) {
	rules := func(resource string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{resource}}}
	}
	role := &rbacv1.Role{ObjectMeta: named("reader"), Rules: rules("pods")}
	clusterRole := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "reader"}, Rules: rules("nodes")}
	bind := func(kind, name string) step {
		binding := &rbacv1.RoleBinding{ObjectMeta: named("one"), RoleRef: rbacv1.RoleRef{Kind: kind, Name: name}}
		return write{who: operator, after: binding}.step
	}
	getPod, denied := check(operator, "get", "pods", allow), check(operator, "update", "jobs", deny)
	for _, test := range []struct {
		name   string
		status int
		steps  []step
		want   []string
	}{
		{"one that is used twice", 200, []step{getPod, getPod}, []string{"get pods team/one"}},
		{"a refusal within a request", 403, []step{getPod, denied}, []string{"denied update jobs team/one", "get pods team/one"}},
		{"a refusal that the request survives", 200, []step{denied}, nil},
		{"a refusal for another reason", 403, []step{denied, getPod}, []string{"get pods team/one"}},
		{"a system user's", 200, []step{check(systemUser, "get", "pods", allow)}, nil},
		{"a role's rules", 201, []step{write{who: operator, after: role}.step}, []string{"get pods team/"}},
		{"a deleted role's", 200, []step{write{who: operator, before: role}.step}, nil},
		{"a bound role's", 201, []step{bind("Role", "reader")}, []string{"get pods team/"}},
		{"a bound cluster role's", 201, []step{bind("ClusterRole", "reader")}, []string{"get nodes team/"}},
		{"a missing role's", 201, []step{bind("Role", "absent")}, nil},
		{"with bind", 201, []step{check(operator, "bind", "roles", allow), bind("Role", "reader")}, []string{"bind roles team/one"}},
	} {
		s := newFakeServer(t, role, clusterRole)
		s.request(test.status, test.steps...)
		var got []string
		for _, usage := range s.read("with=rights").Permissions {
			text := fmt.Sprintf("%s %s %s/%s", usage.Verb, usage.Resource, usage.Namespace, usage.Name)
			if usage.Denied {
				text = "denied " + text
			}
			got = append(got, text)
		}
		slices.Sort(got)
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAPodsReadsAndLeasesAreRecorded(t *testing.T) {
	s := newFakeServer(t)
	s.request(http.StatusOK, check(operator, "get", leases, allow))
	if pods := s.read("with=pods").Pods; len(pods) > 0 {
		t.Errorf("after a look at a lease, the pods are %v", pods)
	}
	s.request(http.StatusOK, check(operator, "update", leases, allow))
	if got := s.read("with=pods").Pods["team/operator-1"]; !slices.Equal(got.Leases, []string{"team/one"}) || !got.Last.IsZero() {
		t.Errorf("after renewing a lease, the pod has %+v", got)
	}
	s.request(http.StatusOK,
		check(operator, "list", "deployments.apps", allow), check(operator, "watch", "deployments.apps", allow),
		check(operator, "create", "services", allow), check(operator, "list", "secrets", deny))
	if got := s.read("with=pods").Pods["team/operator-1"]; !slices.Equal(got.Reads, []string{"deployments.apps"}) || got.Last.IsZero() {
		t.Errorf("after its requests, the pod has %+v", got)
	}
}
