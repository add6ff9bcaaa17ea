package rbac

import (
	"encoding/json"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
)

// basis is what minimize has taken for one subject. It is saved with a run's artifacts.
type basis struct {
	Grants []savedGrant
	Used   []journal.Permission
}

type savedGrant struct {
	Kind, Namespace, Name string
	Rules                 []rbacv1.PolicyRule
	BoundIn               []string
	Shared                bool
}

func encodeBasis(grants []grant, used []journal.Permission) (string, error) {
	saved := basis{Used: used}
	for _, g := range grants {
		saved.Grants = append(saved.Grants, savedGrant{g.kind, g.namespace, g.name, g.rules, g.boundIn, g.shared})
	}
	encoded, err := json.Marshal(saved)
	return string(encoded), err
}

// Merge takes the findings of several runs, and returns those of one run with all their tests.
func Merge(all []event.Permissions) ([]event.Permissions, error) {
	var merged []event.Permissions
	for _, first := range all {
		isSame := func(p event.Permissions) bool { return p.Subject() == first.Subject() }
		if slices.ContainsFunc(merged, isSame) {
			continue
		}
		one, err := mergeSubject(slices.DeleteFunc(slices.Clone(all), func(p event.Permissions) bool { return !isSame(p) }))
		if err != nil {
			return nil, err
		}
		merged = append(merged, one)
	}
	return merged, nil
}

func mergeSubject(all []event.Permissions) (event.Permissions, error) {
	merged := event.Permissions{Name: all[0].Name, IsUser: all[0].IsUser}
	var grants []grant
	var used []journal.Permission
	for _, p := range all {
		merged.Denied = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Denied, p.Denied))))
		if p.OnlyDenials {
			continue
		}
		var saved basis
		if err := json.Unmarshal([]byte(p.Basis), &saved); err != nil {
			return merged, err
		}
		used = append(used, saved.Used...)
		for _, g := range saved.Grants {
			id := roleID{g.Kind, g.Namespace, g.Name}
			if i := slices.IndexFunc(grants, func(known grant) bool { return known.roleID == id }); i >= 0 {
				grants[i].boundIn = append(grants[i].boundIn, g.BoundIn...)
			} else {
				grants = append(grants, grant{roleID: id, rules: g.Rules, boundIn: g.BoundIn, shared: g.Shared})
			}
		}
	}
	err := complete(&merged, grants, used)
	return merged, err
}

// complete adds what a subject has not used, and its minimal roles.
func complete(p *event.Permissions, grants []grant, used []journal.Permission) (err error) {
	if p.Unused, p.Minimal, err = minimize(p.Name, grants, used); err != nil {
		return err
	}
	p.Basis, err = encodeBasis(grants, used)
	return err
}
