package recipe

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	deployName = regexp.MustCompile(`(?i)(^|[^a-z])deploy($|[^a-z])|helm.?(install|upgrade)|install.?(helm|chart|operator)|^install$`)
	notDeploy  = regexp.MustCompile(`(?i)un(deploy|install)|sample|example|olm|openshift|docs|site`)

	kubectlFlagsWithValue = []string{"f", "filename", "k", "kustomize", "n", "namespace", "context", "kubeconfig", "field-manager", "l", "o"}
	helmFlagsWithValue    = []string{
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
	if deploy := r.target(ctx, "deploy"); deploy != nil {
		targets = []*Target{deploy}
	}
	slices.SortStableFunc(targets, func(a, b *Target) int { return len(a.Name) - len(b.Name) })
	var deployments []Deployment
	for _, target := range targets {
		if deployment := r.deployment(r.commandsOf(ctx, target)); len(deployment.Sources) > 0 {
			deployment.Target = target.String()
			deployments = append(deployments, deployment)
		}
	}
	return deployments
}

// IsDeploy reports whether this is the target that Kubebuilder's convention names.
func (d Deployment) IsDeploy() bool { return d.Target == "`make deploy`" }

// deployment pairs what is rendered with the next command that applies its input.
func (r *Reader) deployment(commands []Command) Deployment {
	var deployment Deployment
	var rendered []Source
	var filtered []string
	copies := map[string]string{}
	for _, c := range commands {
		var applied []Source
		switch c.Program {
		case "cp":
			r.noteCopy(c, copies)
		case "kustomize":
			if parsed := parseArguments(c.Args, "load-restrictor", "load_restrictor", "o", "output"); parsed.word(0) == "build" {
				rendered, filtered = []Source{r.kustomization(c, parsed.word(1), parsed, copies)}, nil
			}
		case "helm":
			parsed := parseArguments(c.Args, helmFlagsWithValue...)
			if parsed.word(0) == "template" {
				rendered, filtered = []Source{r.chart(c, parsed)}, nil
			} else if parsed.word(0) == "install" || parsed.word(0) == "upgrade" {
				applied = []Source{r.chart(c, parsed)}
			}
		case "kubectl", "oc", "ko", "kapp":
			parsed := parseArguments(c.Args, append(kubectlFlagsWithValue, "load-restrictor")...)
			switch parsed.word(0) {
			case "kustomize":
				rendered, filtered = []Source{r.kustomization(c, parsed.word(1), parsed, copies)}, nil
			case "apply", "create", "replace", "deploy":
				applied = r.applied(c, parsed, rendered, copies)
				deployment.Filters, rendered, filtered = append(deployment.Filters, filtered...), nil, nil
			}
		default:
			if slices.Contains(filters, c.Program) {
				filtered = append(filtered, c.Program)
			}
		}
		for _, source := range applied {
			if !slices.ContainsFunc(deployment.Sources, func(other Source) bool { return other.Path() == source.Path() }) {
				deployment.Sources = append(deployment.Sources, source)
			}
		}
	}
	return deployment
}

// noteCopy remembers the original of a kustomization that is copied in order to be edited.
func (r *Reader) noteCopy(c Command, copies map[string]string) {
	words := parseArguments(c.Args).words
	if len(words) != 2 {
		return
	}
	from, to := r.resolve(c.Dir, words[0]), r.resolve(c.Dir, words[1])
	if strings.HasPrefix(path.Base(from), "kustomization.") {
		from = path.Dir(from)
	}
	if strings.HasPrefix(path.Base(to), "kustomization.") {
		to = path.Dir(to)
	}
	copies[to], copies[path.Join(to, path.Base(from))] = from, from
}

func (r *Reader) kustomization(c Command, dir string, parsed arguments, copies map[string]string) Source {
	folder := r.resolve(c.Dir, dir)
	for above := folder; above != "." && above != "/"; above = path.Dir(above) {
		if original, isCopy := copies[above]; isCopy {
			folder = path.Join(original, strings.TrimPrefix(folder, above))
			break
		}
	}
	if !r.has(folder) {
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

// applied returns the sources of a `kubectl apply`. It takes a file that does not exist for what was just rendered.
func (r *Reader) applied(c Command, parsed arguments, rendered []Source, copies map[string]string) []Source {
	var sources []Source
	for _, dir := range parsed.values("k", "kustomize") {
		sources = append(sources, r.kustomization(c, dir, parsed, copies))
	}
	for _, name := range parsed.values("f", "filename", "Rf") {
		switch file := r.resolve(c.Dir, name); {
		case r.has(file) && name != "-":
			sources = append(sources, Source{Manifests: file, Namespace: parsed.last("n", "namespace")})
		case len(rendered) > 0 && !strings.Contains(name, "://"):
			sources = append(sources, rendered...)
		case name != "-":
			sources = append(sources, Source{Remote: shown(name)})
		}
	}
	return sources
}
