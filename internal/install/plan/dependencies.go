package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// These name what one component may need from another. They are both compared and shown to the user.
func groupKey(group string) string             { return "the CRDs of " + group }
func namespaceKey(name string) string          { return "the namespace " + name }
func serviceKey(namespace, name string) string { return "the Service " + namespace + "/" + name }

// provides returns the keys of the component's CRDs, namespaces and Services.
func (c Component) provides() []string {
	if c.Patch {
		return nil
	}
	var keys []string
	for _, object := range c.AllObjects() {
		switch {
		case object.Is(manifest.CRD):
			keys = append(keys, groupKey(object.Text("spec", "group")))
		case object.Is(manifest.Namespace):
			keys = append(keys, namespaceKey(object.GetName()))
		case object.Is(manifest.Service):
			keys = append(keys, serviceKey(c.RefTo(object).Namespace, object.GetName()))
		}
	}
	return keys
}

// requires returns the keys of what one of the component's objects needs.
func (c Component) requires(object manifest.Object) []string {
	keys := []string{groupKey(object.Group()), namespaceKey(cmp.Or(object.GetNamespace(), c.Namespace))}
	if object.NeedsCertManager() {
		keys = append(keys, groupKey(manifest.CertManagerGroup))
	}
	for _, hook := range object.Webhooks() {
		if service := hook.Client.Service; service != nil && !object.Is(manifest.CRD) {
			keys = append(keys, serviceKey(service.Namespace, service.Name))
		}
	}
	return keys
}

func (c Component) needs(other Component) string {
	if slices.Contains(c.Needs, other.Name) {
		return "the file says so"
	}
	return ""
}

// uses says what the component takes from another, if anything.
func (c Component) uses(other Component) string {
	own, provided := c.provides(), other.provides()
	ownCRDs, otherCRDs := crdsOf(c.AllObjects()), crdsOf(other.AllObjects())
	for _, object := range c.AllObjects() {
		ref := c.RefTo(object)
		if c.Patch && !other.Patch && (other.Has(ref) || other.Renders(ref)) {
			return "it patches " + object.String()
		}
		// Several components may each define some kinds of one group.
		if object.DefinedBy(otherCRDs) && !object.DefinedBy(ownCRDs) {
			return fmt.Sprintf("%s needs its CRD", object)
		}
		for _, key := range c.requires(object) {
			if slices.Contains(provided, key) && !slices.Contains(own, key) {
				return fmt.Sprintf("%s needs %s", object, key)
			}
		}
	}
	return ""
}

// crdsOf spares a search through all the objects for each of them.
func crdsOf(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest.Object) bool { return !object.Is(manifest.CRD) })
}

// interceptedBy names a webhook of another component that this one's objects or pods go through.
func (c Component) interceptedBy(other Component) string {
	if other.Patch {
		return ""
	}
	for _, configuration := range other.AllObjects() {
		for _, hook := range configuration.Webhooks() {
			for _, object := range c.AllObjects() {
				if hook.Intercepts(object) {
					return fmt.Sprintf("the webhook %s intercepts %s", hook.Name, object)
				}
			}
		}
	}
	return ""
}

// convertsFor puts the server of a conversion webhook after its CRD, so that the webhook can be checked.
// It does not if the CRD's component has workloads or custom resources, which may need that server.
func (c Component) convertsFor(other Component) string {
	crds := c.conversionsFor(other)
	if len(crds) == 0 || slices.ContainsFunc(other.AllObjects(), mayRunPods) {
		return ""
	}
	return "it serves the conversion webhook of " + crds[0].String()
}
