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

var standardVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "bind", "escalate", "impersonate", "approve", "sign", "attest", "use"}

// warnOfUnknownResources tells of slips, which RBAC accepts in silence.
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
				for _, slip := range served.slipsIn(rule.PolicyRule) {
					m.warn(rule.At, "a rule of %s %s", user.Name, slip)
				}
			}
		}
	}
}

// catalog has the resources of each group. A group whose server is down has none.
type catalog map[string][]string

func (c catalog) slipsIn(rule rbacv1.PolicyRule) (slips []string) {
	for _, verb := range rule.Verbs {
		if advice := input.Suggest(verb, standardVerbs); advice != "" && len(rule.Resources) > 0 && !slices.Contains(standardVerbs, verb) {
			slips = append(slips, fmt.Sprintf("names the verb %q%s", verb, advice))
		}
	}
	var resources []string
	judge := len(c) > 0
	for _, group := range rule.APIGroups {
		own, known := c[group]
		if group == rbacv1.APIGroupAll {
			own = slices.Concat(slices.Collect(maps.Values(c))...)
		} else if !known && len(c) > 0 {
			slips = append(slips, fmt.Sprintf("names the API group %q, which the cluster lacks%s", group, c.adviceOnGroup(group)))
		}
		resources, judge = slices.Concat(resources, own, unlisted[group]), judge && len(own) > 0
	}
	for _, resource := range rule.Resources {
		parent, part, _ := strings.Cut(resource, "/")
		// Subresources such as these are not listed.
		if part == "finalizers" || part == "*" || parent == "nodes" || parent == "userextras" || parent == rbacv1.ResourceAll {
			resource = parent
		}
		if judge && resource != rbacv1.ResourceAll && !slices.Contains(resources, resource) {
			slips = append(slips, fmt.Sprintf("names the resource %q, which the cluster lacks in %q%s", resource, rule.APIGroups, cmp.Or(c.adviceOnResource(resource), input.Suggest(resource, resources))))
		}
	}
	return slips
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
