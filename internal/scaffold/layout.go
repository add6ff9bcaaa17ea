package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/input"
)

const (
	defaultKustomization = "config/default"
	generatedCRDs        = "config/crd/bases"
	// Operator SDK kept plain manifests here before its version 1.
	oldManifests = "deploy"
	byHand       = `write a seatrial.yaml by hand, starting with "apiVersion: ` + config.APIVersion + `"`
)

// chooseComponents takes the first source that renders and runs something.
func (r *repository) chooseComponents(ctx context.Context, from string) (settings, error) {
	sources, err := r.sources(from)
	if err != nil {
		return settings{}, err
	}
	var failures []error
	for i, source := range sources {
		s, err := r.readSource(ctx, source)
		if _, isInput := errors.AsType[*input.Error](err); isInput && ctx.Err() == nil {
			failures = append(failures, err)
			continue
		} else if err != nil {
			return s, err
		}
		for j, failure := range failures {
			r.warn(input.Position{}, "%s is passed over: %v", sources[j], input.Split(failure)[0])
		}
		s.Alternatives = slices.DeleteFunc(sources[i+1:], func(other string) bool {
			return slices.ContainsFunc(s.Components, func(c *component) bool { return c.Chart == other })
		})
		if r.note("the operator is installed from %s", source); len(s.Alternatives) > 0 {
			r.note("--from chooses another source, such as %s", input.Display(r.abs(s.Alternatives[0])))
		}
		return s, nil
	}
	return settings{}, errors.Join(failures[0], input.Errorf(input.Position{}, "nothing was written; mend that, name another source with --from, or %s", byHand))
}

// sources returns the folders that the operator may be installed from, the likeliest first.
func (r *repository) sources(from string) (sources []string, err error) {
	if from != "" {
		named, err := config.Resolve(from)
		if err != nil && r.has(from) {
			return nil, input.Errorf(input.Position{}, "--from starts from the current folder; did you mean %q?", input.Display(r.abs(from)))
		} else if err != nil {
			return nil, err
		}
		from, err = filepath.Rel(r.dir, named)
		return []string{from}, err
	}
	if r.isKustomization(defaultKustomization) {
		sources = append(sources, defaultKustomization)
	}
	// The charts of a Helm operator are what it installs, and not how it is installed.
	if !r.has(watchesFile) {
		sources = append(sources, r.charts()...)
	}
	if r.has(path.Join(oldManifests, "operator.yaml")) {
		sources = append(sources, oldManifests)
	}
	if len(sources) == 0 {
		return nil, input.Errorf(input.Position{File: r.dir}, "this is no Kubebuilder, Operator SDK or Helm repository: it has no %s/kustomization.yaml, %s/operator.yaml or Chart.yaml\n"+
			"run init in the repository's top folder, name a kustomization, chart or folder of manifests with --from, or %s", defaultKustomization, oldManifests, byHand)
	}
	return sources, nil
}

func (r *repository) readSource(ctx context.Context, source string) (s settings, err error) {
	var operator *component
	read := r.readManifests
	if r.isChart(source) {
		read = r.readChart
	} else if r.isKustomization(source) {
		read = r.readKustomization
	}
	s.Prepare = r.generateCommand(r.isKustomization(source))
	// A fresh scaffold lacks its CRDs and webhook configurations until they are generated.
	if operator, err = read(ctx, source); err != nil && s.Prepare != "" && r.isKustomization(source) {
		if err := r.generate(ctx, s.Prepare); err != nil {
			return s, fmt.Errorf("%s does not build without `%s`, which failed: %w; nothing was written", input.Display(r.abs(source)), s.Prepare, err)
		}
		operator, err = read(ctx, source)
	}
	if err != nil {
		return s, err
	}
	if len(operator.objects.running()) == 0 {
		return s, input.Errorf(r.at(source), "it has no Deployment, StatefulSet or DaemonSet that runs a pod")
	}
	s.Components = append(r.missingCRDs(ctx, operator), operator)
	return s, nil
}

// missingCRDs returns the component that has the CRDs, if the operator's has none.
func (r *repository) missingCRDs(ctx context.Context, operator *component) []*component {
	if len(operator.objects.crds()) > 0 {
		return nil
	}
	for _, chart := range r.charts() {
		if strings.Contains(path.Base(chart), "crd") && chart != operator.Chart {
			if crds, err := r.readChart(ctx, chart); err == nil && len(crds.objects.crds()) > 0 {
				crds.Namespace = cmp.Or(operator.Namespace, crds.Namespace)
				return []*component{crds}
			}
		}
	}
	if crds := (&component{Name: "crds", Manifests: []string{generatedCRDs}}); r.render(ctx, crds) == nil && operator.Name != crds.Name {
		return []*component{crds}
	}
	return nil
}

// readManifests takes a folder's files, and those of its crds, but for the samples among them.
func (r *repository) readManifests(ctx context.Context, dir string) (*component, error) {
	c := &component{Name: "operator"}
	for _, file := range slices.Concat(r.yamlFiles(path.Join(dir, "crds")), r.yamlFiles(dir)) {
		found, err := r.readObjects(file)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(found, func(o object) bool { return o.isBuiltIn() || o.group() == certManagerGroup }) {
			c.Manifests = append(c.Manifests, file)
		}
	}
	if len(c.Manifests) == 0 {
		return nil, input.Errorf(r.at(dir), "it has no kustomization.yaml, Chart.yaml or manifests")
	}
	return c, r.render(ctx, c)
}
