package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/project/input"
)

// ModulePrefix starts a path that lies in a Go module which the project depends on.
const ModulePrefix = "go:"

var (
	checksum = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// An archive's name has a dot, and a chart's has none.
	chartInRepository = regexp.MustCompile(`^(https?://[^?]+)/([\w-]+)$`)
)

// Helm is a chart to install as a release.
type Helm struct {
	// Chart is a path, a URL, or with Repo a name.
	Chart                  Path
	Repo, Version, Release string
	// Values are files or mappings. Later ones win, and Set wins over them.
	Values []Values
	Set    []Setting
}

// Values is a file of values, or some that are written in place.
type Values struct {
	File   Path
	Inline map[string]any
}

// Setting is as Helm's --set, or --set-literal when it has Text.
type Setting struct {
	Assignment string
	Text       bool
	At         input.Position
}

// Overrides change a kustomization as it is read.
type Overrides struct {
	Images              []types.Image
	ConfigMaps, Secrets []Generator
	// A patch's Path is absolute.
	Patches []types.Patch
}

// Generator sets some keys of the kustomization's generator of that name.
type Generator struct {
	Name     string
	Literals map[string]string
	Files    map[string]Path
}

// Wait selects objects that something other than seatrial creates.
type Wait struct {
	// The objects' group and version, if the kind alone is ambiguous.
	APIVersion string `json:"apiVersion"`
	// The objects' kind.
	Kind string `json:"kind" required:"true"`
	// The objects' namespace.
	Namespace string `json:"namespace"`
	// The name of a single object.
	Name string `json:"name"`
	// A label selector, such as `app=adaptor`.
	Selector string `json:"selector"`
	// A condition to wait for, instead of readiness.
	Condition string         `json:"condition"`
	At        input.Position `json:"-"`
}

// IsLocal reports whether the path names a file or folder as it stands.
func (p Path) IsLocal() bool { return filepath.IsAbs(p.Name) }

func (l *loader) source(path text) Path {
	if input.IsURL(path.value) || strings.HasPrefix(path.value, ModulePrefix) {
		return Path{Name: path.value, At: path.at}
	}
	return Path{Name: l.absolute(path.value), At: path.at}
}

// itemsOrSelf reads a value that may be written as a list or as a single item.
func itemsOrSelf(node input.Node) []input.Node {
	if node.IsList() || node.IsNull() {
		return node.Items()
	}
	return []input.Node{node}
}

func (l *loader) manifests(node input.Node) []Path {
	var paths []Path
	for _, item := range itemsOrSelf(node) {
		if !item.IsMapping() {
			for _, name := range l.texts(item, `"manifests"`) {
				paths = append(paths, l.source(name))
			}
			continue
		}
		var entry manifestEntry
		if !l.decode(item, "a manifest", &entry) {
			continue
		}
		sum := strings.ToLower(strings.TrimPrefix(textOf(item, "sha256"), "sha256:"))
		if !input.IsURL(entry.URL) {
			l.failf(valueAt(item, "url"), `this entry needs a "url"; name a file by its path alone`)
		} else if has(item, "sha256") && !checksum.MatchString(sum) {
			l.failf(valueAt(item, "sha256"), `"sha256" must be 64 hexadecimal digits, as sha256sum prints them`)
		}
		paths = append(paths, Path{Name: entry.URL, At: item.Position(), SHA256: sum})
	}
	return paths
}

func (l *loader) helm(node input.Node, component *Component) {
	var entry helmEntry
	if !l.decode(node, `"helm"`, &entry) {
		return
	}
	if entry.Chart == "" {
		l.failf(node.Position(), `"helm" needs a "chart": a folder, an archive, an oci:// address, or a name with "repo"`)
	}
	helm := &Helm{
		Chart:   l.source(text{entry.Chart, valueAt(node, "chart")}),
		Repo:    entry.Repo,
		Version: l.optionalText(entry.Version, `"version"`),
		Release: cmp.Or(entry.Release, component.Name),
	}
	if entry.Repo != "" {
		helm.Chart.Name = entry.Chart
	} else if parts := chartInRepository.FindStringSubmatch(entry.Chart); parts != nil {
		helm.Repo, helm.Chart.Name = parts[1], parts[2]
	}
	for _, item := range itemsOrSelf(entry.Values) {
		var values Values
		if name, isFile := item.Text(); isFile {
			values.File = l.source(text{name, item.Position()})
		} else {
			l.decode(item, `an item of "values"`, &values.Inline)
		}
		helm.Values = append(helm.Values, values)
	}
	helm.Set = l.settings(entry.Set)
	component.Helm = helm
	component.Namespace = cmp.Or(entry.Namespace, component.Namespace, "default")
}

// settings reads a list of KEY=VALUE, or a mapping, whose texts stay as they are.
func (l *loader) settings(node input.Node) []Setting {
	var settings []Setting
	if !node.IsMapping() {
		for _, item := range l.texts(node, `"set"`) {
			settings = append(settings, Setting{Assignment: item.value, At: item.at})
		}
	}
	for key, written := range node.All() {
		name, _ := key.Text()
		spelt, _ := written.Text()
		value, err := written.Value()
		l.fail(err)
		switch value.(type) {
		case map[string]any, []any:
			l.failf(written.Position(), `a value in "set" must be text, a number or a boolean; put others under "values"`)
		case nil:
			settings = append(settings, Setting{Assignment: name + "=null", At: key.Position()})
		case string, float64:
			settings = append(settings, Setting{Assignment: name + "=" + spelt, Text: true, At: key.Position()})
		default:
			settings = append(settings, Setting{Assignment: fmt.Sprint(name, "=", value), At: key.Position()})
		}
	}
	return settings
}

// patches reads partial objects, which may be in files.
func (l *loader) patches(node input.Node, component *Component) {
	for _, item := range itemsOrSelf(node) {
		if name, isFile := item.Text(); isFile {
			component.Manifests = append(component.Manifests, l.source(text{name, item.Position()}))
			continue
		}
		objects, err := input.Objects([]input.Node{item})
		l.fail(err)
		component.Inline = append(component.Inline, objects...)
	}
	component.Patch = true
}

func (l *loader) overrides(node input.Node) Overrides {
	var entry overridesEntry
	l.decode(node, `"overrides"`, &entry)
	for i, patch := range entry.Patches {
		if patch.Path != "" {
			entry.Patches[i].Path = l.absolute(patch.Path)
		}
	}
	return Overrides{
		Images:     entry.Images,
		ConfigMaps: l.generators(entry.ConfigMaps),
		Secrets:    l.generators(entry.Secrets),
		Patches:    entry.Patches,
	}
}

func (l *loader) generators(nodes []input.Node) []Generator {
	var generators []Generator
	for _, node := range nodes {
		var entry generatorEntry
		if l.decode(node, "a generator", &entry) && entry.Name == "" {
			l.failf(node.Position(), `the generator needs the "name" that it has in the kustomization`)
		}
		generator := Generator{Name: entry.Name, Literals: l.variables(entry.Literals, `"literals"`), Files: map[string]Path{}}
		for _, file := range l.texts(entry.Files, `"files"`) {
			key, path, renamed := strings.Cut(file.value, "=")
			if !renamed {
				key, path = filepath.Base(file.value), file.value
			}
			generator.Files[key] = Path{Name: l.absolute(path), At: file.at}
		}
		generators = append(generators, generator)
	}
	return generators
}

func (l *loader) waits(node input.Node) []Wait {
	var waits []Wait
	for _, item := range itemsOrSelf(node) {
		wait := Wait{At: item.Position()}
		if !l.decode(item, `an item of "wait"`, &wait) {
			continue
		}
		if _, err := labels.Parse(wait.Selector); err != nil {
			l.failf(valueAt(item, "selector"), "the selector is not valid: %v", err)
		} else if wait.Kind == "" || (wait.Name == "") == (wait.Selector == "") {
			l.failf(wait.At, `an item of "wait" needs a "kind", and either a "name" or a "selector"`)
		}
		waits = append(waits, wait)
	}
	return waits
}
