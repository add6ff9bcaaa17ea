package plan

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
)

// LacksNamespace reports whether a namespace has to be created, and no component declares it.
func (p Plan) LacksNamespace(name string) bool {
	return !manifest.IsStandardNamespace(name) && !p.Creates(manifest.NamespaceRef(name))
}

// lacksNamespaceBeforeHelm is LacksNamespace without charts' templates, which Helm sends only once its namespace exists.
func (p Plan) lacksNamespaceBeforeHelm(name string) bool {
	applies := func(c Component) bool { return !c.Patch && c.Has(manifest.NamespaceRef(name)) }
	return !manifest.IsStandardNamespace(name) && !slices.ContainsFunc(p, applies)
}

// addImpliedNamespaces provides the namespaces of charts and of users' roles that no component declares. Every
// component that uses such a namespace gets it, so whichever comes first creates it and none waits for another.
func (p Plan) addImpliedNamespaces(users []config.User) {
	namespaces := p.impliedNamespaces(users)
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		for i, component := range p {
			if !component.Patch && (component.Namespace == name || component.UsesNamespace(manifest.NamespaceRef(name))) {
				p[i].Objects = append(component.Objects, namespaces[name])
			}
		}
	}
}

func (p Plan) impliedNamespaces(users []config.User) map[string]manifest.Object {
	namespaces := map[string]manifest.Object{}
	for _, user := range users {
		for _, role := range user.Roles {
			if p.LacksNamespace(role.Namespace) {
				namespaces[role.Namespace] = manifest.NewNamespace(role.Namespace, role.At)
			}
		}
	}
	for _, component := range slices.Backward(p) {
		if component.Chart != nil && p.lacksNamespaceBeforeHelm(component.Namespace) {
			namespaces[component.Namespace] = manifest.NewNamespace(component.Namespace, component.At)
		}
	}
	return namespaces
}
