package rbac

import (
	"fmt"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// maxUnusedRules keeps a shared role, such as "edit", from filling the report.
const maxUnusedRules = 8

// minimize describes what a subject was granted and did not use, and returns its roles without that as YAML.
func minimize(subjectName string, grants []grant, used []journal.Permission) (unused []string, minimal string, err error) {
	used = withImplied(used)
	var documents []string
	for _, g := range grants {
		needed, notNeeded := g.split(used)
		unused = slices.Concat(unused, g.describeWildcards(needed), g.describeUnused(notNeeded))
		document, err := g.minimalRole(subjectName, needed)
		if err != nil {
			return nil, "", err
		}
		documents = append(documents, document)
	}
	return unused, strings.Join(documents, "---\n"), nil
}

// withImplied adds the permissions that go with those used, although one run may not need them.
func withImplied(used []journal.Permission) []journal.Permission {
	all := slices.Clone(used)
	for _, permission := range used {
		for _, verb := range impliedVerbs(permission) {
			permission.Verb = verb
			all = append(all, permission)
		}
	}
	return all
}

func impliedVerbs(permission journal.Permission) []string {
	switch {
	// A watch starts with a list on clusters that cannot stream one.
	case permission.Verb == "watch":
		return []string{"list"}
	// An event is patched only when it repeats.
	case permission.Resource == "events" && permission.Verb == "create":
		return []string{"patch"}
	// A lease is created only by the first leader.
	case permission.Resource == "leases" && (permission.Verb == "get" || permission.Verb == "update"):
		return []string{"create", "update"}
	}
	return nil
}

// split divides what the role grants. It narrows a wildcard to what it was used for, and never widens a permission.
func (g grant) split(used []journal.Permission) (needed, unused []journal.Permission) {
	granted := journal.PermissionsIn(g.rules, "")
	requests := g.distinctRequests(granted, used)
	for _, one := range granted {
		isUsed := false
		for request := range requests {
			if covers(one, request) {
				isUsed = true
				request.Name = one.Name
				needed = append(needed, request)
			}
		}
		if !isUsed {
			unused = append(unused, one)
		}
	}
	return needed, unused
}

// distinctRequests returns those that the role applies to, without their namespaces
// and without the objects' names that it does not mention.
func (g grant) distinctRequests(granted, used []journal.Permission) sets.Set[journal.Permission] {
	grantedNames := sets.New[string]()
	for _, one := range granted {
		grantedNames.Insert(one.Name)
	}
	requests := sets.New[journal.Permission]()
	for _, request := range used {
		if !g.appliesTo(request) {
			continue
		}
		request.Namespace = ""
		if !grantedNames.Has(request.Name) {
			request.Name = ""
		}
		requests.Insert(request)
	}
	return requests
}

func (g grant) describeUnused(unused []journal.Permission) []string {
	rules := asRules(unused)
	if g.shared && len(rules) > maxUnusedRules {
		return []string{fmt.Sprintf("%s: %d of its %d permissions", g, len(unused), len(journal.PermissionsIn(g.rules, "")))}
	}
	var lines []string
	for _, rule := range rules {
		lines = append(lines, fmt.Sprintf("%s: %s", g, formatRule(rule)))
	}
	return lines
}

// describeWildcards has an entry for each rule with a wildcard of which only a part is needed. It lists that part.
func (g grant) describeWildcards(needed []journal.Permission) []string {
	var partlyUsed []journal.Permission
	for _, granted := range journal.PermissionsIn(g.rules, "") {
		// Without a wildcard, a permission is needed whole or not at all. With one, it is needed whole to grant it to others.
		isUsed := slices.ContainsFunc(needed, func(one journal.Permission) bool { return covers(granted, one) })
		if isUsed && hasWildcard(granted) && !slices.Contains(needed, granted) {
			partlyUsed = append(partlyUsed, granted)
		}
	}
	var entries []string
	for _, rule := range asRules(partlyUsed) {
		entry := fmt.Sprintf("%s: all of %s, except what it used:", g, formatRule(rule))
		within := slices.DeleteFunc(slices.Clone(needed), func(one journal.Permission) bool { return !ruleCovers(rule, one) })
		for _, used := range asRules(within) {
			entry += "\n  " + formatRule(used)
		}
		entries = append(entries, entry)
	}
	return entries
}

// minimalRole gives a shared role a new name, so that applying it takes nothing from anyone else.
func (g grant) minimalRole(subjectName string, needed []journal.Permission) (string, error) {
	metadata := map[string]string{"name": g.name}
	if g.namespace != "" {
		metadata["namespace"] = g.namespace
	}
	header := ""
	if g.shared {
		header = fmt.Sprintf("# Bind this in place of %q, which is not this account's alone.\n", g)
		metadata["name"] = g.name + ":" + path.Base(subjectName)
	}
	document, err := yaml.Marshal(map[string]any{
		"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": g.kind, "metadata": metadata, "rules": asRules(needed),
	})
	if err != nil {
		return "", err
	}
	return header + string(document), nil
}
