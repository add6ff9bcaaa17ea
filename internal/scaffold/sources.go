package scaffold

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

const (
	defaultKustomization = "config/default"
	// Operator SDK kept plain manifests here before its version 1.
	oldManifests = "deploy"
	byHand       = `write a seatrial.yaml by hand, starting with "apiVersion: ` + config.APIVersion + `"`
)

var (
	workloadLine = regexp.MustCompile(`kind"?: *"?(Deployment|StatefulSet|DaemonSet)\b`)
	// Manifests in these folders do not install the operator.
	notForManifests = []string{"test", "tests", "e2e", "docs", "Documentation", "site", "website", "hack", "bundle", "samples"}
)

// candidates returns the ways that the operator may be installed, the likeliest first.
func (r *repository) candidates(ctx context.Context, from string) ([]recipe.Deployment, error) {
	if from != "" {
		named, err := r.namedSource(from)
		if err != nil {
			return nil, err
		}
		return []recipe.Deployment{r.deploymentOf(named)}, nil
	}
	var candidates []recipe.Deployment
	add := func(folders ...string) {
		for _, folder := range folders {
			if !slices.ContainsFunc(candidates, func(d recipe.Deployment) bool { return mainSource(d) == folder && len(d.Sources) == 1 }) {
				candidates = append(candidates, r.deploymentOf(folder))
			}
		}
	}
	fromMakefile := r.recipe.Deployments(ctx)
	if len(fromMakefile) > 0 && fromMakefile[0].IsDeploy() {
		candidates, fromMakefile = fromMakefile, nil
	}
	if r.isKustomization(defaultKustomization) {
		add(defaultKustomization)
	}
	// The values in other targets suit one developer's cluster, so they are used only if the chart needs them.
	for _, deployment := range fromMakefile {
		candidates = append(candidates, deployment.WithDefaults(), deployment)
	}
	// The charts of a Helm operator are what it installs, and not how it is installed.
	if !r.has(watchesFile) {
		add(r.charts()...)
	}
	if r.has(path.Join(oldManifests, "operator.yaml")) {
		add(oldManifests)
	}
	if r.isKustomization(".") {
		add(".")
	}
	if len(candidates) == 0 || mainSource(candidates[0]) == "." {
		add(r.manifestFolders()...)
	}
	if len(candidates) == 0 {
		return nil, r.nothingToInstall()
	}
	return candidates, nil
}

func (r *repository) namedSource(from string) (string, error) {
	named, err := config.Resolve(from)
	if err != nil && r.has(from) {
		return "", input.Errorf(input.Position{}, "--from starts from the current folder; did you mean %q?", input.Display(r.abs(from)))
	}
	if err != nil {
		return "", err
	}
	return filepath.Rel(r.dir, named)
}

func (r *repository) deploymentOf(folder string) recipe.Deployment {
	source := recipe.Source{Manifests: folder}
	if r.isChart(folder) {
		source = recipe.Source{Chart: folder}
	} else if r.isKustomization(folder) {
		source = recipe.Source{Kustomize: folder}
	}
	return recipe.Deployment{Sources: []recipe.Source{source}}
}

// mainSource is the last one, since CRDs and dependencies are installed before the operator.
func mainSource(d recipe.Deployment) string { return d.Sources[len(d.Sources)-1].Path() }

// manifestFolders returns the folders with a workload that runs one of the repository's images, the operator's first.
func (r *repository) manifestFolders() []string {
	const maxDepth = 4
	var folders []string
	rank := map[string][]int{}
	r.walk(".", maxDepth, func(dir string) bool {
		if slices.Contains(notForManifests, path.Base(dir)) || r.isChart(dir) {
			return false
		}
		var found objects
		for _, file := range r.yamlFiles(dir) {
			if workloadLine.MatchString(r.text(file)) {
				inFile, _ := r.readObjects(file)
				found = append(found, inFile...)
			}
		}
		for _, c := range found.running().containers() {
			i := slices.IndexFunc(r.builds.Images, func(image recipe.Image) bool { return isNamedBy(image, c) })
			isOwn := i >= 0 || slices.Contains(r.names, path.Base(c.repository()))
			if !isOwn || slices.Contains(folders, dir) {
				continue
			}
			folders = append(folders, dir)
			rank[dir] = []int{max(i, 0), 1, strings.Count(dir, "/")}
			// Without its roles an operator can do nothing.
			if slices.ContainsFunc(r.yamlFiles(dir), func(file string) bool { return strings.Contains(r.text(file), "RoleBinding") }) {
				rank[dir][1] = 0
			}
		}
		return true
	})
	slices.SortStableFunc(folders, func(a, b string) int { return slices.Compare(rank[a], rank[b]) })
	return folders
}

func (r *repository) nothingToInstall() error {
	var found []string
	for _, name := range []string{"go.mod", "Makefile", "Dockerfile", ".ko.yaml", ".goreleaser.yaml", ".goreleaser.yml"} {
		if r.has(name) {
			found = append(found, name)
		}
	}
	for _, program := range r.programs() {
		found = append(found, "the program "+packagePath(program))
	}
	if crds := r.crdFolders(); len(crds) > 0 {
		found = append(found, "CRDs in "+crds[0])
	}
	if len(found) == 0 {
		found = []string{"nothing that builds an operator either"}
	}
	return input.Errorf(input.Position{File: r.dir},
		"this is no Kubebuilder, Operator SDK or Helm repository: nothing says what to install\n"+
			"found: %s\nmissing: a `make deploy`, %s/kustomization.yaml, a Chart.yaml, or manifests that run the operator\n"+
			"run init in the repository's top folder, name a kustomization, chart or folder of manifests with --from, or %s",
		strings.Join(found, ", "), defaultKustomization, byHand)
}
