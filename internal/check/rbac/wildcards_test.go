package rbac

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/api/journal"
)

func TestAWildcardIsJudgedByWhatWasUsed(t *testing.T) {
	scale := journal.Permission{Verb: "get", Group: "apps", Resource: "deployments/scale"}
	metrics := journal.Permission{Verb: "get", URL: "/metrics/slis"}
	const (
		usedScale   = `, except what it used:` + "\n" + `  {apiGroups: ["apps"], resources: [deployments/scale], verbs: [get]}`
		usedMetrics = `, except what it used:` + "\n" + `  {nonResourceURLs: ["/metrics/slis"], verbs: [get]}`
	)
	for rule, rest := range map[string]string{
		`{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`:                  usedScale,
		`{apiGroups: ["apps"], resources: [deployments/scale], verbs: ["*"]}`: usedScale,
		`{apiGroups: ["*"], resources: [deployments/scale], verbs: [get]}`:    usedScale,
		`{apiGroups: ["apps"], resources: ["*"], verbs: [get]}`:               usedScale,
		`{apiGroups: ["apps"], resources: ["*/scale"], verbs: [get]}`:         usedScale,
		`{nonResourceURLs: ["/metrics/*"], verbs: [get]}`:                     usedMetrics,
		`{nonResourceURLs: ["*"], verbs: ["*"]}`:                              usedMetrics,
		`{apiGroups: ["batch"], resources: ["*"], verbs: ["*"]}`:              "",
		`{apiGroups: ["apps"], resources: [deployments/*], verbs: [get]}`:     "",
	} {
		var granted rbacv1.PolicyRule
		if err := yaml.UnmarshalStrict([]byte(rule), &granted); err != nil {
			t.Fatal(err)
		}
		want := rule
		if rest != "" {
			want = "all of " + rule + rest
		}
		role := grant{roleID: roleID{"ClusterRole", "", "r"}, boundIn: []string{""}, rules: []rbacv1.PolicyRule{granted}}
		unused, _, err := minimize("ops/manager", []grant{role}, []journal.Permission{scale, metrics})
		if got := strings.Join(unused, "\n"); err != nil || got != "ClusterRole r: "+want {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
}

func TestAWildcardThatWasGrantedOnIsWhollyUsed(t *testing.T) {
	everything := journal.Permission{Verb: "*", Resource: "pods"}
	role := grant{boundIn: []string{""}, rules: []rbacv1.PolicyRule{asRule(everything)}}
	if unused, _, err := minimize("ops/manager", []grant{role}, []journal.Permission{everything}); err != nil || len(unused) > 0 {
		t.Errorf("got %q and %v", unused, err)
	}
}

func TestWhatAProjectGrantsToEveryoneCounts(t *testing.T) {
	p := policy{roles: map[roleID]grant{}}
	bind := func(role, group string, labels map[string]string) {
		id := roleID{"ClusterRole", "", role}
		p.roles[id] = grant{roleID: id}
		p.bindings = append(p.bindings, rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, RoleRef: rbacv1.RoleRef{Kind: id.kind, Name: role},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}},
		})
	}
	bind("cluster-admin", "system:serviceaccounts", nil)
	bind("view", "system:authenticated", nil)
	bind("system:discovery", "system:authenticated", map[string]string{"kubernetes.io/bootstrapping": "rbac-defaults"})
	for username, want := range map[string][]string{"system:serviceaccount:ops:manager": {"cluster-admin", "view"}, "alice": {"view"}} {
		var got []string
		for _, g := range p.grantsTo(subject{username: username}) {
			got = append(got, g.name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", username, got, want)
		}
	}
}
