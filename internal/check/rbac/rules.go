package rbac

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// covers reports whether granted, which may have wildcards, allows used. It ignores namespaces.
func covers(granted, used journal.Permission) bool { return ruleCovers(asRule(granted), used) }

func ruleCovers(rule rbacv1.PolicyRule, used journal.Permission) bool {
	covered, _ := rbacvalidation.Covers([]rbacv1.PolicyRule{rule}, []rbacv1.PolicyRule{asRule(used)})
	return covered
}

// hasWildcard knows the forms that RBAC does. To RBAC, "pods/*" and a resourceName of "*" are only names.
func hasWildcard(p journal.Permission) bool {
	return p.Verb == rbacv1.VerbAll || p.Group == rbacv1.APIGroupAll || p.Resource == rbacv1.ResourceAll ||
		strings.HasPrefix(p.Resource, "*/") || strings.HasSuffix(p.URL, "*")
}

func asRule(permission journal.Permission) rbacv1.PolicyRule {
	verbs := []string{permission.Verb}
	if permission.URL != "" {
		return rbacv1.PolicyRule{Verbs: verbs, NonResourceURLs: []string{permission.URL}}
	}
	rule := rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{permission.Group}, Resources: []string{permission.Resource}}
	if permission.Name != "" {
		rule.ResourceNames = []string{permission.Name}
	}
	return rule
}

// asRules gives one rule to the resources of a group that have the same verbs.
func asRules(permissions []journal.Permission) []rbacv1.PolicyRule {
	verbs := map[journal.Permission][]string{}
	for _, permission := range permissions {
		target := permission
		target.Verb = ""
		verbs[target] = append(verbs[target], permission.Verb)
	}
	targets := slices.SortedFunc(maps.Keys(verbs), func(a, b journal.Permission) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	// Not nil, so that a role with no rules is written with an empty list.
	rules := []rbacv1.PolicyRule{}
	for _, target := range targets {
		rule := asRule(target)
		rule.Verbs = slices.Compact(slices.Sorted(slices.Values(verbs[target])))
		if i := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool { return differOnlyInResources(rule, other) }); i >= 0 {
			rules[i].Resources = append(rules[i].Resources, target.Resource)
		} else {
			rules = append(rules, rule)
		}
	}
	return rules
}

func differOnlyInResources(a, b rbacv1.PolicyRule) bool {
	return len(a.NonResourceURLs) == 0 &&
		slices.Equal(a.APIGroups, b.APIGroups) && slices.Equal(a.Verbs, b.Verbs) && slices.Equal(a.ResourceNames, b.ResourceNames)
}

// formatRule writes a rule with one group or URL as a line of YAML.
func formatRule(rule rbacv1.PolicyRule) string {
	verbs := formatList(rule.Verbs)
	if len(rule.NonResourceURLs) > 0 {
		return fmt.Sprintf("{nonResourceURLs: [%q], verbs: [%s]}", rule.NonResourceURLs[0], verbs)
	}
	names := ""
	if len(rule.ResourceNames) > 0 {
		names = fmt.Sprintf("resourceNames: [%s], ", formatList(rule.ResourceNames))
	}
	resources := formatList(rule.Resources)
	return fmt.Sprintf("{apiGroups: [%q], resources: [%s], %sverbs: [%s]}", rule.APIGroups[0], resources, names, verbs)
}

// formatList quotes a wildcard, which YAML would take for an alias.
func formatList(items []string) string {
	items = slices.Clone(items)
	for i, item := range items {
		if strings.HasPrefix(item, "*") {
			items[i] = strconv.Quote(item)
		}
	}
	return strings.Join(items, ", ")
}
