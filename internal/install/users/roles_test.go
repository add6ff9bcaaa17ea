package users

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
)

func rules(resource string) []config.Rule {
	return []config.Rule{{PolicyRule: rbacv1.PolicyRule{Resources: []string{resource}}}}
}

// summary gives an object with the resources of its rules, or with what it grants to whom.
func summary(object manifest.Object) string {
	text := object.String()
	for _, rule := range manifest.Items(object.Object, "rules") {
		text += fmt.Sprint(" ", rule["resources"])
	}
	for _, subject := range manifest.Items(object.Object, "subjects") {
		text += fmt.Sprintf(" grants %s %s to %s %s",
			object.Text("roleRef", "kind"), object.Text("roleRef", "name"), subject["kind"], subject["name"])
	}
	return text
}

func TestRolesBecomeRBACObjects(t *testing.T) {
	for _, c := range []struct {
		name  string
		token bool
		roles []config.Role
		want  []string
	}{
		{
			name: "a ClusterRole everywhere", roles: []config.Role{{ClusterRole: "view"}},
			want: []string{"ClusterRoleBinding p:ann=ClusterRole:view grants ClusterRole view to User ann"},
		},
		{
			name: "roles in a namespace", roles: []config.Role{{Namespace: "a", ClusterRole: "edit"}, {Namespace: "a", Role: "edit"}},
			want: []string{
				"RoleBinding a/p:ann=ClusterRole:edit grants ClusterRole edit to User ann",
				"RoleBinding a/p:ann=Role:edit grants Role edit to User ann",
			},
		},
		{
			name: "rules make one role for each namespace",
			roles: []config.Role{
				{Namespace: "a", Rules: rules("pods")}, {Rules: rules("nodes")}, {Namespace: "a", Rules: rules("secrets")},
			},
			want: []string{
				"Role a/p:ann [pods] [secrets]", "RoleBinding a/p:ann grants Role p:ann to User ann",
				"ClusterRole p:ann [nodes]", "ClusterRoleBinding p:ann grants ClusterRole p:ann to User ann",
			},
		},
		{
			name: "a token", token: true, roles: []config.Role{{ClusterRole: "view"}},
			want: []string{
				"ServiceAccount p-users/ann",
				"ClusterRoleBinding p:ann=ClusterRole:view grants ClusterRole view to ServiceAccount ann",
			},
		},
	} {
		maker := &Maker{Owner: "p", Users: []config.User{{Name: "ann", Roles: c.roles}}, Credentials: []Credential{{Token: c.token}}}
		objects, err := maker.Objects()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, object := range objects {
			got = append(got, summary(object))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestUsersWhoseNamesAreAlikeGetTheirOwnAccounts(t *testing.T) {
	seen := map[string]bool{}
	for _, user := range []string{"ann-example-com", "ann@example.com", "Ann@example.com"} {
		name := accountName(user)
		if seen[name] || !strings.HasPrefix(name, "ann-example-com") || len(validation.IsDNS1123Subdomain(name)) > 0 {
			t.Errorf("%s gets the account %s", user, name)
		}
		seen[name] = true
	}
}

func TestAggregationFollowsLabelsThroughACycle(t *testing.T) {
	role := func(name, label, aggregates string) rbacv1.ClusterRole {
		r := rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"to": label}}}
		r.Rules = []rbacv1.PolicyRule{{Resources: []string{name}}}
		if aggregates != "" {
			selector := metav1.LabelSelector{MatchLabels: map[string]string{"to": aggregates}}
			r.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{selector}}
		}
		return r
	}
	all := []rbacv1.ClusterRole{
		role("edit", "view", "edit"), role("view", "edit", "view"), role("pods", "view", ""), role("nodes", "none", ""),
	}
	if diff := cmp.Diff(all[2].Rules, aggregate(all[0], all, map[string]bool{})); diff != "" {
		t.Error(diff)
	}
}

func TestACredentialIsReusedOnlyWhileItFits(t *testing.T) {
	user := config.User{Name: "ann", Credential: config.Token}
	later := time.Now().Add(time.Hour)
	for _, c := range []struct {
		name    string
		earlier Credential
		reused  bool
	}{
		{"the same", Credential{Token: true, Renew: later}, true},
		{"due", Credential{Token: true}, false},
		{"other groups", Credential{Token: true, Renew: later, Groups: []string{"admins"}}, false},
		{"a certificate", Credential{Renew: later}, false},
	} {
		c.earlier.Name, c.earlier.Kubeconfig = user.Name, "earlier"
		maker := &Maker{Users: []config.User{user}, Credentials: []Credential{c.earlier}}
		if err := maker.Identify(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := maker.Credentials[0]; (got.Kubeconfig == "earlier") != c.reused || !got.Token {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}
