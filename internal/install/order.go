package install

import (
	"cmp"
	"fmt"
	"slices"
)

// Dependency is a component that must be ready first, and why.
type Dependency struct{ Name, Reason string }

// What one component may want from another is known by how it is put to the user.
func groupKey(group string) string             { return "the CRDs of " + group }
func namespaceKey(name string) string          { return "the namespace " + name }
func serviceKey(namespace, name string) string { return "the Service " + namespace + "/" + name }

// all returns the objects that the component will have, as far as they are known.
func (c Component) all() []Object { return slices.Concat(c.Objects, c.released) }

// willHave also counts a chart's hooks and the built-in cert-manager's stand-ins.
func (c Component) willHave(ref objectRef) bool {
	return slices.ContainsFunc(slices.Concat(c.all(), c.standIns), func(o Object) bool { return c.refTo(o).same(ref) })
}

func (c Component) offers() []string {
	var keys []string
	for _, object := range c.all() {
		switch {
		case c.Patch:
		case object.is(kindCRD):
			keys = append(keys, groupKey(object.text("spec", "group")))
		case object.is(kindNamespace):
			keys = append(keys, namespaceKey(object.GetName()))
		case object.is("Service"):
			keys = append(keys, serviceKey(c.refTo(object).Namespace, object.GetName()))
		}
	}
	return keys
}

// uses says what the component takes from another, if anything.
func (c Component) uses(other Component) string {
	own, offered := c.offers(), other.offers()
	wants := func(key string) bool { return slices.Contains(offered, key) && !slices.Contains(own, key) }
	for _, object := range c.all() {
		if ref := c.refTo(object); c.Patch && !other.Patch && other.willHave(ref) {
			return "it patches " + object.String()
		}
		// Several components may each define some kinds of one group.
		if object.definedBy(other.all()) && !object.definedBy(c.all()) {
			return fmt.Sprintf("%s needs its CRD", object)
		}
		keys := []string{groupKey(object.group()), namespaceKey(cmp.Or(object.GetNamespace(), c.Namespace))}
		if object.needsCertManager() {
			keys = append(keys, groupKey(certManagerGroup))
		}
		for _, hook := range webhooksOf(object) {
			if service := hook.client.Service; service != nil && !object.is(kindCRD) {
				keys = append(keys, serviceKey(service.Namespace, service.Name))
			}
		}
		if i := slices.IndexFunc(keys, wants); i >= 0 {
			return fmt.Sprintf("%s needs %s", object, keys[i])
		}
	}
	return ""
}

// interceptedBy names a webhook of another component that this one's objects or pods go through.
func (c Component) interceptedBy(other Component) string {
	for _, configuration := range other.all() {
		for _, hook := range webhooksOf(configuration) {
			for _, object := range c.all() {
				if hook.intercepts(object) && !other.Patch {
					return fmt.Sprintf("the webhook %s intercepts %s", hook.name, object)
				}
			}
		}
	}
	return ""
}

// ordered finds each component's dependencies, and puts it after them. Of those
// that would make a cycle, the later rule gives way. The file's order, which
// already satisfies `needs`, decides the rest.
func (p Plan) ordered() Plan {
	p = slices.Clone(p)
	rules := []func(later, earlier int) string{
		func(later, earlier int) string {
			if slices.Contains(p[later].Needs, p[earlier].Name) {
				return "the file says so"
			}
			return ""
		},
		func(later, earlier int) string { return p[later].uses(p[earlier]) },
		func(later, earlier int) string { return p[later].looksFor(p[earlier]) },
		func(later, earlier int) string {
			if earlier < later && (p[later].Run != "" || p[earlier].Run != "") {
				return "a command keeps its place in the file"
			}
			return ""
		},
		func(later, earlier int) string { return p[later].interceptedBy(p[earlier]) },
		func(later, earlier int) string {
			// Custom resources beside the CRD may need the operator, and workloads may need anything.
			mayNeedIt := func(o Object) bool { return podTemplate(o) != nil || !isBuiltIn(o) && !o.is(kindCRD) }
			if crds := p[later].conversionsFor(p[earlier]); len(crds) > 0 && !slices.ContainsFunc(p[earlier].all(), mayNeedIt) {
				return "it serves the conversion webhook of " + crds[0].String()
			}
			return ""
		},
	}
	for _, rule := range rules {
		for later := len(p) - 1; later >= 0; later-- {
			for earlier := range p {
				known := slices.ContainsFunc(p[later].After, func(d Dependency) bool { return d.Name == p[earlier].Name })
				if known || p.follows(earlier, later, map[int]bool{}) {
					continue
				}
				if reason := rule(later, earlier); reason != "" {
					p[later].After = append(slices.Clip(p[later].After), Dependency{p[earlier].Name, reason})
				}
			}
		}
	}
	var ordered Plan
	placed := map[string]bool{}
	for len(p) > 0 {
		next := slices.IndexFunc(p, func(c Component) bool {
			return !slices.ContainsFunc(c.After, func(d Dependency) bool { return !placed[d.Name] })
		})
		ordered, placed[p[next].Name] = append(ordered, p[next]), true
		p = slices.Delete(p, next, next+1)
	}
	return ordered
}

// follows reports whether one component is another, or waits for it through any others.
func (p Plan) follows(later, earlier int, visited map[int]bool) bool {
	if later == earlier || visited[later] {
		return later == earlier
	}
	visited[later] = true
	return slices.ContainsFunc(p[later].After, func(d Dependency) bool {
		return p.follows(p.index(d.Name), earlier, visited)
	})
}

func (p Plan) index(name string) int {
	return slices.IndexFunc(p, func(c Component) bool { return c.Name == name })
}
