package config

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/project/input"
)

// The values of a component's LoadRestrictor.
const (
	LoadAnywhere = "none"
	LoadRootOnly = "rootOnly"
)

var (
	componentSources = []string{"manifests", "kustomize", "helm", "builtin", "run", "patch"}
	release          = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[\w.]+)?$`)
)

// declared is a component whose needs are not checked yet.
type declared struct {
	Component
	needs    []text
	disabled bool
}

func (l *loader) components(nodes []input.Node) []Component {
	var all []declared
	names := unique{}
	for _, node := range nodes {
		component := l.component(node)
		if component.Name != "" {
			l.claim(names, "component", component.Name, valueAt(node, "name"))
			all = append(all, component)
		}
	}
	return l.order(all)
}

func (l *loader) component(node input.Node) declared {
	entry := defaultComponent
	if !l.decode(node, "a component", &entry) || entry.Disabled {
		return declared{Component: Component{Name: entry.Name}, disabled: entry.Disabled}
	}
	component := declared{needs: l.texts(entry.Needs, `"needs"`), Component: Component{
		Name: entry.Name, Builtin: entry.Builtin, Version: entry.Version, Run: entry.Run, Undo: entry.Undo,
		Namespace: entry.Namespace, Timeout: entry.Timeout, SkipReady: !entry.Ready,
	}}
	component.Wait = l.waits(entry.Wait)
	l.componentSource(node, &component.Component)
	if component.Name == "" {
		l.failf(valueAt(node, "name"), `the component needs a "name"`)
	}
	if component.Timeout <= 0 {
		l.failf(valueAt(node, "timeout"), `"timeout" must be longer than 0s`)
	}
	if component.Namespace != "" && len(validation.IsDNS1123Label(component.Namespace)) > 0 {
		l.failf(valueAt(node, "namespace"), `"namespace" must be up to 63 lower-case letters, digits and dashes, not %q`, component.Namespace)
	}
	return component
}

func (l *loader) componentSource(node input.Node, component *Component) {
	source := l.oneOf(node, "the component", componentSources...)
	component.At = valueAt(node, source)
	for owner, key := range map[string]string{"builtin": "version", "run": "undo", "kustomize": "overrides"} {
		if source != owner && source != "" {
			l.onlyWith(node, owner, key)
		}
	}
	if source != "kustomize" && source != "" {
		l.onlyWith(node, "kustomize", "loadRestrictor")
	}
	switch value, _ := node.Get(source); source {
	case "builtin":
		if component.Builtin != CertManager {
			l.failf(component.At, "unknown built-in %q%s", component.Builtin, input.SuggestOrList(component.Builtin, []string{CertManager}))
		}
		if component.Version != "" {
			if component.Version = "v" + strings.TrimPrefix(component.Version, "v"); !release.MatchString(component.Version) {
				l.failf(valueAt(node, "version"), `"version" must name a release, such as v1.19.1`)
			}
		}
		l.onlyWith(node, "manifests", "namespace")
	case "kustomize":
		if component.Kustomize = l.source(text{textOf(node, source), component.At}); input.IsURL(component.Kustomize.Name) {
			l.failf(component.At, `"kustomize" takes a folder; list the URL under "resources" in a kustomization of your own`)
		}
		changes, _ := node.Get("overrides")
		component.Overrides = l.overrides(changes)
		component.LoadRestrictor = l.loadRestrictor(node)
	case "manifests":
		component.Manifests = l.manifests(value)
	case "helm":
		l.helm(value, component)
	case "patch":
		l.patches(value, component)
	}
}

// loadRestrictor also takes the spellings of kustomize's own flag.
func (l *loader) loadRestrictor(node input.Node) string {
	switch written := textOf(node, "loadRestrictor"); written {
	case "":
		return ""
	case LoadAnywhere, "LoadRestrictionsNone":
		return LoadAnywhere
	case LoadRootOnly, "LoadRestrictionsRootOnly":
		return LoadRootOnly
	default:
		l.failf(valueAt(node, "loadRestrictor"), `"loadRestrictor" must be %s or %s, not %q`, LoadAnywhere, LoadRootOnly, written)
		return ""
	}
}

// order puts each component after those that it needs, and otherwise keeps the
// order of the file.
func (l *loader) order(all []declared) []Component {
	byName := map[string]declared{}
	var names []string
	for _, component := range all {
		byName[component.Name] = component
		names = append(names, component.Name)
	}
	var ordered []Component
	placed := map[string]bool{}
	var visit func(component declared, chain []string)
	visit = func(component declared, chain []string) {
		if placed[component.Name] || component.disabled {
			return
		}
		chain = append(chain, component.Name)
		for _, need := range component.needs {
			needed, defined := byName[need.value]
			if start := slices.Index(chain, need.value); start >= 0 {
				l.failf(need.at, `the components need each other in a cycle: %s → %s; remove one of these "needs"`,
					strings.Join(chain[start:], " → "), need.value)
			} else if defined {
				visit(needed, chain)
				if !needed.disabled {
					component.Needs = append(component.Needs, need.value)
				}
			} else {
				l.failf(need.at, "component %q needs %q, which is not defined%s", component.Name, need.value, remedy(need.value, component.Name, names))
			}
		}
		placed[component.Name] = true
		ordered = append(ordered, component.Component)
	}
	for _, component := range all {
		visit(component, nil)
	}
	return ordered
}

// AddCertManager tells a user how to get cert-manager.
const AddCertManager = `add the component {name: cert-manager, builtin: cert-manager}`

func remedy(need, own string, names []string) string {
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == own })
	if suggestion := input.Suggest(need, others); suggestion != "" {
		return suggestion
	}
	if _, near := input.Nearest(need, []string{CertManager}); near {
		return "; cert-manager is missing: " + AddCertManager
	}
	return input.SuggestOrList(need, others)
}
