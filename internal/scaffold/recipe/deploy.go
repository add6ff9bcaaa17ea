package recipe

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

const deployTarget = "deploy"

var (
	deployName = regexp.MustCompile(`(?i)(^|[^a-z])deploy($|[^a-z])|helm.?(install|upgrade)|install.?(helm|chart|operator)|^install$`)
	notDeploy  = regexp.MustCompile(`(?i)un(deploy|install)|sample|example|olm|openshift|docs|site`)

	kubectlFlagsWithValue = []string{
		"f", "filename", "k", "kustomize", "n", "namespace", "context", "kubeconfig", "field-manager", "l", "o",
	}
	helmFlagsWithValue = []string{
		"n", "namespace", "f", "values", "set", "set-string", "set-json", "set-file",
		"version", "timeout", "repo", "kube-context", "kubeconfig",
	}
	// filters change manifests on their way to the cluster.
	filters = []string{"ytt", "envsubst", "kbld", "gomplate", "jsonnet"}
)

// Source is something that a recipe installs. It has one of Kustomize, Manifests, Chart and Remote.
type Source struct {
	Kustomize string
	// Unrestricted says that the kustomization may read files above its folder.
	Unrestricted bool
	Manifests    string

	Chart, Release string
	Values         []string
	// Set holds KEY=VALUE as for --set, and SetString as for --set-string.
	Set, SetString []string
	Namespace      string

	// Remote is an address, or a chart or file that is not in the repository.
	Remote string
}

// Path is where the source is.
func (s Source) Path() string { return s.Kustomize + s.Manifests + s.Chart + s.Remote }

// Deployment is what a target installs, in order.
type Deployment struct {
	// Target is the name of the Makefile's target. It is empty for a source that no target installs.
	Target  string
	Sources []Source
	// Filters are the programs that it passes manifests through.
	Filters []string
	// Skipped are the flags for Helm that WithDefaults took out.
	Skipped []string
}

// WithDefaults returns the deployment with its charts' own values.
func (d Deployment) WithDefaults() Deployment {
	d.Sources = slices.Clone(d.Sources)
	for i, source := range d.Sources {
		for _, file := range source.Values {
			d.Skipped = append(d.Skipped, "--values "+file)
		}
		for _, assignment := range slices.Concat(source.Set, source.SetString) {
			// The value may be a secret.
			key, _, _ := strings.Cut(assignment, "=")
			d.Skipped = append(d.Skipped, "--set "+key)
		}
		d.Sources[i].Values, d.Sources[i].Set, d.Sources[i].SetString = nil, nil, nil
	}
	return d
}

// Deployments returns what `make deploy` installs, or else what the targets with names like it do, the likeliest first.
func (r *Reader) Deployments(ctx context.Context) []Deployment {
	var targets []*Target
	for _, target := range r.topMakefile(ctx).targets {
		if deployName.MatchString(target.Name) && !notDeploy.MatchString(target.Name) && !variant.MatchString(target.Name) {
			targets = append(targets, target)
		}
	}
	if deploy := r.target(ctx, deployTarget); deploy != nil {
		targets = []*Target{deploy}
	}
	slices.SortStableFunc(targets, func(a, b *Target) int { return len(a.Name) - len(b.Name) })
	var deployments []Deployment
	for _, target := range targets {
		if deployment := r.deployment(r.commandsOf(ctx, target)); len(deployment.Sources) > 0 {
			deployment.Target = target.Name
			deployments = append(deployments, deployment)
		}
	}
	return deployments
}

// IsDeploy reports whether this is the target that Kubebuilder's convention names.
func (d Deployment) IsDeploy() bool { return d.Target == deployTarget }

// Command is the call of make for a message, or nothing if there is no target.
func (d Deployment) Command() string {
	if d.Target == "" {
		return ""
	}
	return (&Target{Name: d.Target}).String()
}

// deployment returns what some commands install.
func (r *Reader) deployment(commands []Command) Deployment {
	d := &deployReader{Reader: r, copies: map[string]string{}}
	for _, c := range commands {
		d.read(c)
	}
	return d.result
}

// deployReader pairs what one command renders with the next command that applies its input.
type deployReader struct {
	*Reader
	result Deployment
	// rendered is not applied yet, and has passed through filters.
	rendered []Source
	filters  []string
	// copies has the originals of the folders that were copied.
	copies map[string]string
}

func (d *deployReader) read(c Command) {
	switch c.Program {
	case "cp":
		d.recordCopy(c)
	case "kustomize":
		parsed := parseArguments(c.Args, "load-restrictor", "load_restrictor", "o", "output")
		if parsed.word(0) == "build" {
			d.setRendered(d.kustomization(c, parsed.word(1), parsed))
		}
	case "helm":
		parsed := parseArguments(c.Args, helmFlagsWithValue...)
		switch parsed.word(0) {
		case "template":
			d.setRendered(d.chart(c, parsed))
		case "install", "upgrade":
			d.install(d.chart(c, parsed))
		}
	case "kubectl", "oc", "ko", "kapp":
		parsed := parseArguments(c.Args, append(kubectlFlagsWithValue, "load-restrictor")...)
		switch parsed.word(0) {
		case "kustomize":
			d.setRendered(d.kustomization(c, parsed.word(1), parsed))
		case "apply", "create", "replace", "deploy":
			d.apply(c, parsed)
		}
	default:
		if slices.Contains(filters, c.Program) {
			d.filters = append(d.filters, c.Program)
		}
	}
}

func (d *deployReader) setRendered(sources ...Source) {
	d.rendered = sources
	d.filters = nil
}

func (d *deployReader) install(sources ...Source) {
	for _, source := range sources {
		if !slices.ContainsFunc(d.result.Sources, func(other Source) bool { return other.Path() == source.Path() }) {
			d.result.Sources = append(d.result.Sources, source)
		}
	}
}

// recordCopy remembers the original of a kustomization that is copied in order to be edited.
func (d *deployReader) recordCopy(c Command) {
	words := parseArguments(c.Args).words
	if len(words) != 2 {
		return
	}
	from, to := d.resolve(c.Dir, words[0]), d.resolve(c.Dir, words[1])
	if strings.HasPrefix(path.Base(from), "kustomization.") {
		from = path.Dir(from)
	}
	if strings.HasPrefix(path.Base(to), "kustomization.") {
		to = path.Dir(to)
	}
	d.copies[to] = from
	d.copies[path.Join(to, path.Base(from))] = from
}

func (d *deployReader) kustomization(c Command, dir string, parsed arguments) Source {
	folder := d.resolve(c.Dir, dir)
	for above := folder; above != "." && above != "/"; above = path.Dir(above) {
		if original, isCopy := d.copies[above]; isCopy {
			folder = path.Join(original, strings.TrimPrefix(folder, above))
			break
		}
	}
	if !d.has(folder) {
		return Source{Remote: shown(dir)}
	}
	restrictor := strings.ToLower(parsed.last("load-restrictor", "load_restrictor"))
	return Source{Kustomize: folder, Unrestricted: strings.HasSuffix(restrictor, "none")}
}

func (r *Reader) chart(c Command, parsed arguments) Source {
	name := parsed.words[len(parsed.words)-1]
	source := Source{Chart: r.resolve(c.Dir, name), Namespace: parsed.last("n", "namespace")}
	if !r.has(source.Chart) {
		return Source{Remote: shown(name)}
	}
	if len(parsed.words) > 2 && isKnown(parsed.word(1)) {
		source.Release = parsed.word(1)
	}
	for _, file := range parsed.values("f", "values") {
		if file := r.resolve(c.Dir, file); r.has(file) {
			source.Values = append(source.Values, file)
		}
	}
	isUnknown := func(text string) bool { return !isKnown(text) }
	source.Set = slices.DeleteFunc(parsed.values("set"), isUnknown)
	source.SetString = slices.DeleteFunc(parsed.values("set-string"), isUnknown)
	return source
}

// apply reads a `kubectl apply`. It assumes that a file which does not exist holds what was just rendered.
func (d *deployReader) apply(c Command, parsed arguments) {
	for _, dir := range parsed.values("k", "kustomize") {
		d.install(d.kustomization(c, dir, parsed))
	}
	for _, name := range parsed.values("f", "filename", "Rf") {
		file := d.resolve(c.Dir, name)
		switch {
		case d.has(file) && name != "-":
			d.install(Source{Manifests: file, Namespace: parsed.last("n", "namespace")})
		case len(d.rendered) > 0 && !strings.Contains(name, "://"):
			d.install(d.rendered...)
		case name != "-":
			d.install(Source{Remote: shown(name)})
		}
	}
	d.result.Filters = append(d.result.Filters, d.filters...)
	d.setRendered()
}
