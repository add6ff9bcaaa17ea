package install

import (
	"cmp"
	"slices"
)

// What one component may want from another has a key.
func groupKey(group string) string             { return "group " + group }
func namespaceKey(name string) string          { return "namespace " + name }
func serviceKey(namespace, name string) string { return "service " + namespace + "/" + name }

func (c Component) offers() []string {
	var keys []string
	for _, object := range c.Objects {
		switch {
		case object.is(kindCRD):
			keys = append(keys, groupKey(object.text("spec", "group")))
		case object.is(kindNamespace):
			keys = append(keys, namespaceKey(object.GetName()))
		case object.is("Service"):
			keys = append(keys, serviceKey(cmp.Or(object.GetNamespace(), c.Namespace), object.GetName()))
		}
	}
	return keys
}

// wants leaves out what the component brings itself.
func (c Component) wants() []string {
	var keys []string
	for _, object := range c.Objects {
		keys = append(keys, groupKey(object.group()), namespaceKey(cmp.Or(object.GetNamespace(), c.Namespace)))
		if object.needsCertManager() {
			keys = append(keys, groupKey(certManagerGroup))
		}
		for _, hook := range webhooksOf(object) {
			if service := hook.client.Service; service != nil && !object.is(kindCRD) {
				keys = append(keys, serviceKey(service.Namespace, service.Name))
			}
		}
	}
	own := c.offers()
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(own, key) })
}

// ordered moves a component after those whose CRDs, namespaces or webhook
// Services it uses. Where that makes a cycle, the order so far decides; it
// already satisfies `needs`.
func (p Plan) ordered() Plan {
	after := map[string][]string{}
	for _, component := range p {
		wants := component.wants()
		after[component.Name] = slices.Clone(component.Needs)
		for _, other := range p {
			if slices.ContainsFunc(other.offers(), func(key string) bool { return slices.Contains(wants, key) }) {
				after[component.Name] = append(after[component.Name], other.Name)
			}
		}
	}
	var ordered Plan
	placed := map[string]bool{}
	for pending := slices.Clone(p); len(pending) > 0; {
		next := max(0, slices.IndexFunc(pending, func(c Component) bool {
			return !slices.ContainsFunc(after[c.Name], func(name string) bool { return !placed[name] })
		}))
		ordered, placed[pending[next].Name] = append(ordered, pending[next]), true
		pending = slices.Delete(pending, next, next+1)
	}
	return ordered
}
