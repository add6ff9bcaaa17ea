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

const invalidNamespace = `"namespace" must be up to 63 lower-case letters, digits and dashes, not %q`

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
			l.checkUnique(names, "component", component.Name, valueAt(node, "name"))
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
		l.failf(valueAt(node, "namespace"), invalidNamespace, component.Namespace)
	}
	return component
}

// componentKeys maps the keys of a component that only one source reads to that source.
var componentKeys = map[string]string{"version": "builtin", "undo": "run", "overrides": "kustomize", "loadRestrictor": "kustomize"}

func (l *loader) componentSource(node input.Node, component *Component) {
	component.Host = l.hostCommand(node)
	if component.Host != nil && !slices.ContainsFunc(componentSources, func(key string) bool { return has(node, key) }) {
		component.At = component.Host.At
		return
	}
	source := l.oneOf(node, "the component", componentSources...)
	component.At = valueAt(node, source)
	if source == "" {
		return
	}
	for _, key := range node.Keys() {
		name, _ := key.Text()
		if reader := componentKeys[name]; reader != "" && reader != source {
			l.onlyWith(node, reader, name)
		}
	}
	value, _ := node.Get(source)
	switch source {
	case "builtin":
		l.builtin(node, component)
	case "kustomize":
		l.kustomize(node, component)
	case "manifests":
		component.Manifests = l.manifests(value)
	case "helm":
		l.helm(value, component)
	case "patch":
		l.patches(value, component)
	}
}

func (l *loader) builtin(node input.Node, component *Component) {
	if !slices.Contains(builtins, component.Builtin) {
		l.failf(component.At, "unknown built-in %q%s", component.Builtin, input.SuggestOrList(component.Builtin, builtins))
	}
	if component.Version != "" {
		component.Version = "v" + strings.TrimPrefix(component.Version, "v")
		if !release.MatchString(component.Version) {
			l.failf(valueAt(node, "version"), `"version" must name a release, such as v1.19.1`)
		}
	}
	l.onlyWith(node, "manifests", "namespace")
}

func (l *loader) kustomize(node input.Node, component *Component) {
	component.Kustomize = l.source(text{textOf(node, "kustomize"), component.At})
	if input.IsURL(component.Kustomize.Name) {
		l.failf(component.At, `"kustomize" takes a folder; list the URL under "resources" in a kustomization of your own`)
	}
	overrides, _ := node.Get("overrides")
	component.Overrides = l.overrides(overrides)
	component.LoadRestrictor = l.loadRestrictor(node)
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
	sorter := componentSorter{loader: l, byName: map[string]declared{}, placed: map[string]bool{}}
	for _, component := range all {
		sorter.byName[component.Name] = component
		sorter.names = append(sorter.names, component.Name)
	}
	for _, component := range all {
		sorter.visit(component, nil)
	}
	return sorter.ordered
}

// componentSorter sorts components topologically, depth first.
type componentSorter struct {
	*loader
	byName  map[string]declared
	names   []string
	placed  map[string]bool
	ordered []Component
}

// visit places what a component needs, and then the component. chain has the components that led to it.
func (s *componentSorter) visit(component declared, chain []string) {
	if s.placed[component.Name] || component.disabled {
		return
	}
	chain = append(chain, component.Name)
	for _, need := range component.needs {
		if start := slices.Index(chain, need.value); start >= 0 {
			s.failf(need.at, `the components need each other in a cycle: %s → %s; remove one of these "needs"`,
				strings.Join(chain[start:], " → "), need.value)
			continue
		}
		needed, defined := s.byName[need.value]
		if !defined {
			advice := suggestComponent(need.value, component.Name, s.names)
			s.failf(need.at, "component %q needs %q, which is not defined%s", component.Name, need.value, advice)
			continue
		}
		s.visit(needed, chain)
		if !needed.disabled {
			component.Needs = append(component.Needs, need.value)
		}
	}
	s.placed[component.Name] = true
	s.ordered = append(s.ordered, component.Component)
}

// AddCertManager tells a user how to get cert-manager.
const AddCertManager = `add the component {name: cert-manager, builtin: cert-manager}`

func suggestComponent(need, own string, names []string) string {
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == own })
	if suggestion := input.Suggest(need, others); suggestion != "" {
		return suggestion
	}
	if _, near := input.Nearest(need, []string{CertManager}); near {
		return "; cert-manager is missing: " + AddCertManager
	}
	return input.SuggestOrList(need, others)
}
