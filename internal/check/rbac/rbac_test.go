package rbac

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
)

func coreRule(resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
}

func TestAnalyze(t *testing.T) {
	const manager, gone = "system:serviceaccount:ops:manager", "system:serviceaccount:deleted:manager"
	inOps := metav1.ObjectMeta{Namespace: "ops", Name: "manager"}
	client := fake.NewSimpleClientset(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ops"}},
		&corev1.ServiceAccount{ObjectMeta: inOps},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "deleted", Name: "manager"}},
		&rbacv1.Role{ObjectMeta: inOps, Rules: []rbacv1.PolicyRule{coreRule("pods", "list", "watch", "delete")}},
		&rbacv1.RoleBinding{
			ObjectMeta: inOps, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "manager"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: "manager"}},
		},
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "viewer"}, Rules: []rbacv1.PolicyRule{coreRule("*", "get")}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "viewers"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "viewer"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "staff"}},
		},
	)
	since := time.Unix(100, 0)
	used := func(user, verb, resource string) journal.Usage {
		return journal.Usage{User: user, Permission: journal.Permission{Verb: verb, Resource: resource, Namespace: "ops"}}
	}
	denied := func(user, resource string, second int64) journal.Usage {
		usage := used(user, "create", resource)
		usage.Denied, usage.Last = true, time.Unix(second, 0)
		return usage
	}
	usages := []journal.Usage{
		used(manager, "watch", "pods"), denied(manager, "secrets", 101), denied(manager, "before-the-run", 99),
		denied(gone, "secrets", 101), used("alice", "get", "services"), denied("alice", "secrets", 101),
	}
	users := []check.User{{Name: "alice", Username: "alice", Groups: []string{"staff"}}, {Name: "idle", Username: "idle"}}

	got, err := analyze(t.Context(), client, usages, users, since)
	if err != nil {
		t.Fatal(err)
	}
	const denial = `create secrets in ops; its role needs {apiGroups: [""], resources: [secrets], verbs: [create]}`
	want := []event.Permissions{{
		Name: "ops/manager", Denied: []string{denial},
		Unused: []string{`Role ops/manager: {apiGroups: [""], resources: [pods], verbs: [delete]}`},
		Minimal: "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: manager\n  namespace: ops\n" +
			"rules:\n- apiGroups:\n  - \"\"\n  resources:\n  - pods\n  verbs:\n  - list\n  - watch\n",
	}, {
		Name: "alice", IsUser: true, Denied: []string{denial},
		Unused: []string{`ClusterRole viewer: all of {apiGroups: [""], resources: ["*"], verbs: [get]}, except what it used:` +
			"\n" + `  {apiGroups: [""], resources: [services], verbs: [get]}`},
		Minimal: "# Bind this in place of \"ClusterRole viewer\", which is not this account's alone.\n" +
			"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: viewer:alice\n" +
			"rules:\n- apiGroups:\n  - \"\"\n  resources:\n  - services\n  verbs:\n  - get\n",
	}}
	// The same run twice has used no more and no less.
	merged, err := Merge(slices.Concat(got, got))
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range [][]event.Permissions{got, merged} {
		for i := range found {
			found[i].Basis = ""
		}
		if !reflect.DeepEqual(found, want) {
			t.Errorf("got  %+v\nwant %+v", found, want)
		}
	}
	if failures := accountDenials(got); !slices.Equal(failures, []string{"the service account ops/manager was denied to " + denial}) {
		t.Errorf("the run fails with %q", failures)
	}
}

func TestDenialsThatOneRuleAllowsShareALine(t *testing.T) {
	byName := coreRule("secrets", "get")
	byName.ResourceNames = []string{"allowed"}
	got := describeDenials([]journal.Permission{
		{Verb: "get", Resource: "pods", Namespace: "a", Name: "x"},
		{Verb: "get", Resource: "pods", Namespace: "b", Name: "y"},
		{Verb: "get", Resource: "secrets", Namespace: "a", Name: "other"},
		{Verb: "get", URL: "/metrics"},
	}, []grant{{boundIn: []string{"a"}, rules: []rbacv1.PolicyRule{byName}}})
	want := []string{
		`get /metrics cluster-wide; its role needs {nonResourceURLs: ["/metrics"], verbs: [get]}`,
		`get pods in 2 namespaces; its role needs {apiGroups: [""], resources: [pods], verbs: [get]}`,
		`get secrets in a; its role needs {apiGroups: [""], resources: [secrets], resourceNames: [other], verbs: [get]}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestItSaysWhatItCouldNotJudge(t *testing.T) {
	idle := event.Permissions{Name: "ops/idle", Unused: []string{"a rule"}, Minimal: "a role"}
	denied := event.Permissions{Name: "ops/denied", Denied: []string{"get pods"}, Unused: []string{"a rule"}, Minimal: "a role"}
	for want, c := range map[string]struct {
		incomplete  bool
		found, kept []event.Permissions
		failed      int
	}{
		"--check-rbac judged nothing: no user or active service account": {},
		"--check-rbac judged nothing: the run was cut short":             {incomplete: true, found: []event.Permissions{idle}},
		"--check-rbac judged only denials: the run was cut short": {
			incomplete: true, found: []event.Permissions{idle, denied}, failed: 1,
			kept: []event.Permissions{{Name: denied.Name, Denied: denied.Denied, OnlyDenials: true}},
		},
	} {
		report := check.Report{Incomplete: c.incomplete}
		judge(c.found, &report)
		said := len(report.Warnings) == 1 && strings.HasPrefix(report.Warnings[0].Text, want)
		if !said || !reflect.DeepEqual(report.Permissions, c.kept) || len(report.Failed) != c.failed {
			t.Errorf("got %+v, want %q", report, want)
		}
	}
}
