package rbac

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/journal"
)

func TestAMinimalRoleAllowsWhatWasUsedAndNothingNew(t *testing.T) {
	permission := func(extra ...string) *rapid.Generator[journal.Permission] {
		return rapid.Custom(func(t *rapid.T) journal.Permission {
			one := func(values ...string) string { return rapid.SampledFrom(append(values, extra...)).Draw(t, "part") }
			name := rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "name")
			return journal.Permission{Verb: one("get", "create"), Group: one("", "apps"), Resource: one("a", "b", "a/status"), Name: name}
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		role := grant{boundIn: []string{""}, rules: asRules(rapid.SliceOf(permission("*")).Draw(t, "granted"))}
		used := rapid.SliceOf(permission()).Draw(t, "used")
		needed, _ := role.split(used)
		minimal := asRules(needed)
		if within, extra := rbacvalidation.Covers(role.rules, minimal); !within {
			t.Fatalf("it newly grants %v", extra)
		}
		for _, one := range used {
			before, _ := rbacvalidation.Covers(role.rules, []rbacv1.PolicyRule{asRule(one)})
			if after, _ := rbacvalidation.Covers(minimal, []rbacv1.PolicyRule{asRule(one)}); after != before {
				t.Fatalf("it loses %v", one)
			}
		}
		for _, kept := range journal.PermissionsIn(minimal, "") {
			if !slices.ContainsFunc(used, func(one journal.Permission) bool { return covers(kept, one) }) || kept.Verb == "*" {
				t.Fatalf("it keeps %v", kept)
			}
		}
	})
}
