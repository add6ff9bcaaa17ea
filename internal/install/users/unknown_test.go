package users

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
)

func TestOnlyMistakesAreReported(t *testing.T) {
	served := catalog{"": {"pods", "pods/log", "nodes"}, "apps": {"deployments"}, "metrics.k8s.io": nil}
	for rule, want := range map[string]string{
		",apps pods,deployments,pods/log,pods/finalizers,nodes/stats,users,*/scale get": "",
		"* pods,* *":                 "",
		"metrics.k8s.io pods get":    "",
		"apps deployments custom":    "",
		"apps deployment get":        `did you mean "deployments"?`,
		"apps/v1 deployments get":    `did you mean "apps"?`,
		"core pods get":              `the core group is ""`,
		"* pods/logs get":            `did you mean "pods/log"?`,
		"apps deployments get,lsit":  `did you mean "list"?`,
		"apps pods,deployments list": `it is in ""`,
	} {
		parts := strings.Fields(rule)
		got := served.mistakesIn(rbacv1.PolicyRule{
			APIGroups: strings.Split(parts[0], ","), Resources: strings.Split(parts[1], ","), Verbs: strings.Split(parts[2], ","),
		})
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasSuffix(got[0], want)) {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}
