package scaffold

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"
)

// permissions are the rules of the roles that the manifests bind to service accounts.
type permissions []rbacv1.PolicyRule

func (all objects) permissions() permissions {
	var rules permissions
	for _, binding := range all {
		kind, name := lookUp[string](binding.Object, "roleRef", "kind"), lookUp[string](binding.Object, "roleRef", "name")
		if name == "cluster-admin" {
			rules = append(rules, rbacv1.PolicyRule{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}})
		}
		for _, o := range all.where(func(o object) bool { return name != "" && o.GetKind() == kind && o.GetName() == name }) {
			rules = append(rules, rulesOf(o)...)
			// The roles that it gathers are not bound themselves.
			if lookUp[any](o.Object, "aggregationRule") != nil {
				for _, part := range all.where(func(o object) bool { return o.GetKind() == "ClusterRole" }) {
					rules = append(rules, rulesOf(part)...)
				}
			}
		}
	}
	return rules
}

func rulesOf(o object) []rbacv1.PolicyRule {
	var role rbacv1.ClusterRole
	// The cluster has a better message for what does not convert.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &role)
	return role.Rules
}

// allow reports whether any of the verbs is allowed on a resource.
func (p permissions) allow(group, resource string, verbs ...string) bool {
	return slices.ContainsFunc(verbs, func(verb string) bool {
		wanted := rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}
		isCovered, _ := rbacvalidation.Covers(p, []rbacv1.PolicyRule{wanted})
		return isCovered
	})
}

// name reports whether a rule lists a resource by name, which says more about an operator than a wildcard does.
func (p permissions) name(resource string) bool {
	return slices.ContainsFunc(p, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, resource) })
}
