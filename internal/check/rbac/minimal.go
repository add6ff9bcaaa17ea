package rbac

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/journal"
)

// companions returns the verbs that go with one, although a run may not need them.
func companions(right journal.Right) []string {
	switch {
	// A watch starts with a list on clusters that cannot stream one.
	case right.Verb == "watch":
		return []string{"list"}
	// An event is patched only when it repeats.
	case right.Resource == "events" && right.Verb == "create":
		return []string{"patch"}
	// A lease is created only by the first leader.
	case right.Resource == "leases" && (right.Verb == "get" || right.Verb == "update"):
		return []string{"create", "update"}
	}
	return nil
}

// minimize returns what was granted in vain, and each role with only the rest.
func minimize(name string, grants []grant, used []journal.Right) (unused []string, minimal string, err error) {
	for _, right := range used {
		for _, verb := range companions(right) {
			right.Verb = verb
			used = append(used, right)
		}
	}
	var documents []string
	for _, g := range grants {
		needed, idle := g.split(used)
		if rules := asRules(idle); g.shared && len(rules) > mostShown {
			unused = append(unused, fmt.Sprintf("%s: %d of its %d rights", g, len(idle), len(journal.RightsIn(g.rules, ""))))
		} else {
			for _, rule := range rules {
				unused = append(unused, fmt.Sprintf("%s: %s", g, inline(rule)))
			}
		}
		header, names := "", map[string]string{"name": g.role.Name}
		if g.role.Namespace != "" {
			names["namespace"] = g.role.Namespace
		}
		if g.shared {
			header, names["name"] = fmt.Sprintf("# Bind this in place of %s, which is not this account's alone.\n", strconv.Quote(g.String())), g.role.Name+":"+path.Base(name)
		}
		document, err := yaml.Marshal(map[string]any{"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": g.kind, "metadata": names, "rules": asRules(needed)})
		if err != nil {
			return nil, "", err
		}
		documents = append(documents, header+string(document))
	}
	return unused, strings.Join(documents, "---\n"), nil
}

// mostShown keeps a role such as "edit" from filling the report.
const mostShown = 8

// split narrows a wildcard to what it was used for, and never widens a right.
func (g grant) split(used []journal.Right) (needed, idle []journal.Right) {
	granted := journal.RightsIn(g.rules, "")
	distinct := map[journal.Right]bool{}
	for _, right := range used {
		if g.reaches(right) {
			if right.Namespace = ""; !slices.ContainsFunc(granted, func(one journal.Right) bool { return one.Name != "" && one.Name == right.Name }) {
				right.Name = ""
			}
			distinct[right] = true
		}
	}
	for _, one := range granted {
		before := len(needed)
		for right := range distinct {
			if covers(one, right) {
				right.Name = one.Name
				needed = append(needed, right)
			}
		}
		if len(needed) == before {
			idle = append(idle, one)
		}
	}
	return needed, idle
}

// asRules gives one rule to the resources of a group that have the same verbs.
func asRules(rights []journal.Right) []rbacv1.PolicyRule {
	verbs := map[journal.Right][]string{}
	for _, right := range rights {
		verb := right.Verb
		right.Verb = ""
		verbs[right] = append(verbs[right], verb)
	}
	rules := []rbacv1.PolicyRule{}
	for _, target := range slices.SortedFunc(maps.Keys(verbs), func(a, b journal.Right) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		rule := asRule(target)
		rule.Verbs = slices.Compact(slices.Sorted(slices.Values(verbs[target])))
		alike := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool {
			return target.URL == "" && slices.Equal(other.APIGroups, rule.APIGroups) && slices.Equal(other.Verbs, rule.Verbs) && slices.Equal(other.ResourceNames, rule.ResourceNames)
		})
		if alike >= 0 {
			rules[alike].Resources = append(rules[alike].Resources, target.Resource)
		} else {
			rules = append(rules, rule)
		}
	}
	return rules
}
