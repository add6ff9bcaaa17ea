package users

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/project/input"
)

// unlisted are checked by the API server, although it does not serve them.
var unlisted = map[string][]string{
	"":                      {"users", "groups"},
	"authentication.k8s.io": {"uids", "userextras"},
	"certificates.k8s.io":   {"signers"},
}

var standardVerbs = []string{
	"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection",
	"bind", "escalate", "impersonate", "approve", "sign", "attest", "use",
}

// warnOfUnknownResources warns of misspelt names in rules, which RBAC accepts without a word.
func (m *Maker) warnOfUnknownResources(ctx context.Context) {
	groups, lists, _ := m.Admin.Typed.Discovery().ServerGroupsAndResourcesWithContext(ctx)
	served := catalog{}
	for _, group := range groups {
		served[group.Name] = nil
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			served[version.Group] = append(served[version.Group], resource.Name)
		}
	}
	for _, user := range m.Users {
		for _, role := range user.Roles {
			for _, rule := range role.Rules {
				for _, mistake := range served.mistakesIn(rule.PolicyRule) {
					m.warn(rule.At, "a rule of %s %s", user.Name, mistake)
				}
			}
		}
	}
}

// catalog has the resources of each group. A group whose server is down has none.
type catalog map[string][]string

// mistakesIn returns the ends of sentences about what a rule names and the cluster does not have.
func (c catalog) mistakesIn(rule rbacv1.PolicyRule) []string {
	return slices.Concat(misspeltVerbs(rule), c.unknownGroups(rule), c.unknownResources(rule))
}

// misspeltVerbs allows custom verbs, unless they are close to a standard one.
func misspeltVerbs(rule rbacv1.PolicyRule) []string {
	var mistakes []string
	for _, verb := range rule.Verbs {
		if advice := input.Suggest(verb, standardVerbs); advice != "" && len(rule.Resources) > 0 && !slices.Contains(standardVerbs, verb) {
			mistakes = append(mistakes, fmt.Sprintf("names the verb %q%s", verb, advice))
		}
	}
	return mistakes
}

func (c catalog) unknownGroups(rule rbacv1.PolicyRule) []string {
	if len(c) == 0 {
		return nil
	}
	var mistakes []string
	for _, group := range rule.APIGroups {
		if _, known := c[group]; !known && group != rbacv1.APIGroupAll {
			mistakes = append(mistakes, fmt.Sprintf("names the API group %q, which the cluster lacks%s", group, c.adviceOnGroup(group)))
		}
	}
	return mistakes
}

// unknownResources returns nothing unless the resources of all the rule's groups are known.
func (c catalog) unknownResources(rule rbacv1.PolicyRule) []string {
	if len(c) == 0 {
		return nil
	}
	var known []string
	for _, group := range rule.APIGroups {
		served := c[group]
		if group == rbacv1.APIGroupAll {
			served = slices.Concat(slices.Collect(maps.Values(c))...)
		}
		if len(served) == 0 {
			return nil
		}
		known = slices.Concat(known, served, unlisted[group])
	}
	var mistakes []string
	for _, resource := range rule.Resources {
		resource = listedName(resource)
		if resource != rbacv1.ResourceAll && !slices.Contains(known, resource) {
			advice := cmp.Or(c.adviceOnResource(resource), input.Suggest(resource, known))
			mistake := fmt.Sprintf("names the resource %q, which the cluster lacks in %q%s", resource, rule.APIGroups, advice)
			mistakes = append(mistakes, mistake)
		}
	}
	return mistakes
}

// listedName returns the parent of a subresource that discovery does not list, and any other resource as it is.
func listedName(resource string) string {
	parent, subresource, _ := strings.Cut(resource, "/")
	if subresource == "finalizers" || subresource == "*" || parent == "nodes" || parent == "userextras" || parent == rbacv1.ResourceAll {
		return parent
	}
	return resource
}

func (c catalog) adviceOnGroup(group string) string {
	if group == "core" || group == "v1" {
		return `; the core group is ""`
	}
	name, _, _ := strings.Cut(group, "/")
	return input.Suggest(name, slices.Sorted(maps.Keys(c)))
}

func (c catalog) adviceOnResource(resource string) string {
	for _, group := range slices.Sorted(maps.Keys(c)) {
		if slices.Contains(c[group], resource) {
			return fmt.Sprintf("; it is in %q", group)
		}
	}
	return ""
}
