package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

const generatedCRDs = "config/crd/bases"

// chooseComponents takes the first candidate that renders and runs something.
func (r *repository) chooseComponents(ctx context.Context, from string) (settings, error) {
	candidates, err := r.candidates(ctx, from)
	if err != nil {
		return settings{}, err
	}
	var failures []error
	for i, candidate := range candidates {
		s, err := r.readDeployment(ctx, candidate)
		if _, isInput := errors.AsType[*input.Error](err); isInput && ctx.Err() == nil {
			failures = append(failures, err)
			continue
		}
		if err != nil {
			return s, err
		}
		for j, failure := range failures {
			// A target such as `make install`, with only the CRDs, is not worth a warning.
			if passed := candidates[j]; passed.Target == "" || passed.IsDeploy() {
				r.warn(input.Position{}, "%s is passed over: %v", cmp.Or(passed.Command(), mainSource(passed)), input.Split(failure)[0])
			}
		}
		s.Alternatives = alternatives(candidates[i+1:], s.Components)
		r.explain(candidate, s)
		return s, nil
	}
	advice := input.Errorf(input.Position{}, "nothing was written; mend that, name another source with --from, or %s", byHand)
	return settings{}, errors.Join(failures[0], advice)
}

func alternatives(candidates []recipe.Deployment, chosen []*component) []string {
	var others []string
	for _, candidate := range candidates {
		source := mainSource(candidate)
		isChosen := slices.ContainsFunc(chosen, func(c *component) bool { return c.source() == source })
		if candidate.Target == "" && !isChosen {
			others = append(others, source)
		}
	}
	return others
}

// explain says what is installed, and what of the recipe is not.
func (r *repository) explain(chosen recipe.Deployment, s settings) {
	for _, c := range s.Components {
		what, where := "the operator is", c.source()
		if len(c.objects.running()) == 0 && len(c.objects.crds()) > 0 {
			what = "the CRDs are"
		} else if len(c.objects.running()) == 0 {
			what = "more is"
		}
		if len(c.Manifests) > 1 {
			where = path.Dir(c.Manifests[len(c.Manifests)-1])
		}
		if c.Why != "" {
			where += ", as " + chosen.Command() + " does"
		}
		r.note("%s installed from %s", what, where)
	}
	// The other charts and manifests may be those of an operand.
	isOperator := func(source string) bool {
		return source == defaultKustomization || r.isChart(source) && slices.Contains(r.names, r.chartName(source))
	}
	if i := slices.IndexFunc(s.Alternatives, isOperator); i >= 0 {
		r.note("--from chooses another source, such as %s", input.Display(r.abs(s.Alternatives[i])))
	}
	for _, source := range chosen.Sources {
		if source.Remote != "" && !isCertManager(source) {
			r.warn(r.at("Makefile"), "%s also installs %s, which is not in the repository; if the operator needs it, add a component",
				chosen.Command(), source.Remote)
		}
	}
	if skipped := slices.DeleteFunc(chosen.Skipped, imageKey.MatchString); len(skipped) > 0 {
		r.warn(r.at("Makefile"), "the chart is installed with its own values; %s adds %s",
			chosen.Command(), strings.Join(skipped, " "))
	}
	for _, filter := range slices.Compact(chosen.Filters) {
		r.warn(r.at("Makefile"), "%s passes the manifests through %s; they are installed without that", chosen.Command(), filter)
	}
}

func isCertManager(source recipe.Source) bool { return strings.Contains(source.Remote, "cert-manager") }

func (r *repository) readDeployment(ctx context.Context, deployment recipe.Deployment) (settings, error) {
	s := settings{CertManager: slices.ContainsFunc(deployment.Sources, isCertManager)}
	kustomized := slices.ContainsFunc(deployment.Sources, func(source recipe.Source) bool { return source.Kustomize != "" })
	generators := r.generators(ctx, kustomized)
	components, err := r.readSources(ctx, deployment)
	// A fresh scaffold lacks its CRDs and webhook configurations until they are generated.
	isGenerated := err != nil && kustomized && len(generators) > 0 && generators[0].Target == "manifests"
	if isGenerated {
		if err := r.generate(ctx, makeCommand(generators)); err != nil {
			return s, fmt.Errorf("%s does not build without `%s`, which failed: %w; nothing was written",
				input.Display(r.abs(mainSource(deployment))), makeCommand(generators), err)
		}
		components, err = r.readSources(ctx, deployment)
	}
	if err != nil {
		return s, err
	}
	if len(objectsOf(components).running()) == 0 {
		return s, input.Errorf(r.at(mainSource(deployment)), "it has no Deployment, StatefulSet or DaemonSet that runs a pod")
	}
	s.Components = withUniqueNames(append(r.missingCRDs(ctx, components), components...))
	s.Prepare = prepareWith(generators)
	if !isGenerated && (len(objectsOf(s.Components).crds()) > 0 || !r.has("PROJECT")) {
		s.Prepare = r.prepareWithCommittedFiles(generators)
	}
	return s, nil
}

// readSources leaves out a source whose objects are all in another, as those of `make install` are in `make deploy`.
func (r *repository) readSources(ctx context.Context, deployment recipe.Deployment) ([]*component, error) {
	var components []*component
	for _, source := range deployment.Sources {
		if source.Remote != "" {
			continue
		}
		c, err := r.readSource(ctx, source)
		if err != nil {
			return nil, err
		}
		if deployment.Target != "" {
			c.Why = "As " + deployment.Command() + " does."
		}
		components = slices.DeleteFunc(components, func(earlier *component) bool { return c.objects.include(earlier.objects) })
		if !objectsOf(components).include(c.objects) {
			components = append(components, c)
		}
	}
	return components, nil
}

func (r *repository) readSource(ctx context.Context, source recipe.Source) (*component, error) {
	switch {
	case source.Chart != "":
		return r.readChart(ctx, source)
	case source.Kustomize != "":
		return r.readKustomization(ctx, source)
	}
	return r.readManifests(ctx, source)
}

// withUniqueNames keeps "operator" for the last component that runs something.
func withUniqueNames(components []*component) []*component {
	taken := map[string]bool{config.CertManager: true, config.PrometheusCRDs: true, config.GatewayAPICRDs: true}
	for _, c := range slices.Backward(components) {
		if len(c.objects.crds()) == len(c.objects) && c.Chart == "" {
			c.Name = "crds"
		} else if c.Chart == "" && (taken[c.Name] || len(c.objects.running()) == 0) {
			c.Name = label(strings.TrimSuffix(path.Base(c.source()), path.Ext(c.source())))
		}
		for base, n := c.Name, 2; taken[c.Name]; n++ {
			c.Name = fmt.Sprint(base, "-", n)
		}
		taken[c.Name] = true
	}
	return components
}

// missingCRDs returns the component that has the CRDs, if the others have none.
func (r *repository) missingCRDs(ctx context.Context, components []*component) []*component {
	if len(objectsOf(components).crds()) > 0 {
		return nil
	}
	operator := components[len(components)-1]
	for _, chart := range r.charts() {
		if !strings.Contains(path.Base(chart), "crd") || chart == operator.Chart {
			continue
		}
		if crds, err := r.readChart(ctx, recipe.Source{Chart: chart}); err == nil && len(crds.objects.crds()) > 0 {
			crds.Namespace = cmp.Or(operator.Namespace, crds.Namespace)
			return []*component{crds}
		}
	}
	for _, folder := range r.crdFolders() {
		crds := &component{Name: "crds"}
		for _, file := range r.yamlFiles(folder) {
			if found, _ := r.readObjects(file); len(found.crds()) > 0 {
				crds.Manifests = append(crds.Manifests, file)
			}
		}
		// Name the folder, so that CRDs added later are installed too, unless it holds other files.
		if len(crds.Manifests) == len(r.yamlFiles(folder)) && !r.isKustomization(folder) {
			crds.Manifests = []string{folder}
		}
		if r.render(ctx, crds) == nil {
			return []*component{crds}
		}
	}
	return nil
}

// crdFolders returns those that are called after CRDs and hold some, the likeliest first.
func (r *repository) crdFolders() []string {
	const maxDepth = 4
	var folders []string
	r.walk(".", maxDepth, func(dir string) bool {
		if slices.Contains(notForManifests, path.Base(dir)) || path.Base(dir) == "templates" {
			return false
		}
		files := r.yamlFiles(dir)
		isCRD := func(file string) bool { return crdLine.MatchString(r.text(file)) && !strings.Contains(file, "patch") }
		if strings.Contains(dir, "crd") && slices.ContainsFunc(files, isCRD) {
			folders = append(folders, dir)
		}
		return true
	})
	rank := func(dir string) int {
		if dir == generatedCRDs {
			return 0
		}
		return len(dir)
	}
	slices.SortStableFunc(folders, func(a, b string) int { return rank(a) - rank(b) })
	return folders
}

// readManifests takes a file, or a folder's files and those of its crds, but for the samples among them.
func (r *repository) readManifests(ctx context.Context, source recipe.Source) (*component, error) {
	c := &component{Name: "operator", Namespace: source.Namespace}
	files := slices.Concat(r.yamlFiles(path.Join(source.Manifests, "crds")), r.yamlFiles(source.Manifests))
	if r.text(source.Manifests) != "" {
		files = []string{source.Manifests}
	}
	for _, file := range files {
		found, err := r.readObjects(file)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(found, func(o object) bool { return o.isBuiltIn() || o.group() == certManagerGroup || o.isMonitor() }) {
			c.Manifests = append(c.Manifests, file)
		}
	}
	if len(c.Manifests) == 0 {
		return nil, input.Errorf(r.at(source.Manifests), "it has no kustomization.yaml, Chart.yaml or manifests")
	}
	return c, r.render(ctx, c)
}
