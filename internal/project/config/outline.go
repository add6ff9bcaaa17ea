package config

import (
	"cmp"
	"path/filepath"
	"slices"
)

// Outline is as much of a project's settings as can be read, whatever is wrong
// with the rest. It serves for names and paths, never for a run.
type Outline struct {
	Config
	varFiles []Path
}

// ReadOutline takes the folder as Resolve returns it. It runs nothing.
func ReadOutline(dir string, options Options) Outline {
	o := Outline{Config: Config{Dir: dir, Tests: []Suite{{Name: "tests", Chainsaw: dir}}}}
	o.File, _ = findFile(dir)
	if o.File == "" {
		return o
	}
	document, err := readDocument(o.File)
	if err != nil {
		return o
	}
	l := loader{dir: dir}
	document = l.applyProfiles(document, options.Profiles, &o.Config)
	files, _ := document.Get("varFiles")
	o.varFiles = l.paths(l.substitute(files, "", options.Variables), `"varFiles"`)
	o.Variables = l.projectVariables(document, options.Variables)
	l.load(l.substitute(l.chooseProvider(document, options, &o.Config), "", o.Variables), &o.Config)
	return o
}

// Paths returns the files and folders that the settings name, which need not exist.
func (o Outline) Paths() []string {
	names := append([]string{o.File, o.Cluster.KindConfig}, o.Cluster.FlagFiles...)
	for _, image := range o.Images {
		names = append(names, cmp.Or(image.Go, image.Dir, image.Archive, image.Dockerfile), image.Context)
		for _, file := range image.Contents.Files {
			names = append(names, file.Source.Name)
		}
	}
	paths := slices.Clone(o.varFiles)
	for _, component := range o.Components {
		paths = append(paths, component.Kustomize)
		paths = append(paths, component.Files()...)
	}
	for _, suite := range o.Tests {
		paths = append(paths, Path{Name: suite.Chainsaw}, suite.Config)
		paths = append(paths, suite.Values...)
	}
	for _, path := range paths {
		names = append(names, path.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !filepath.IsAbs(name) })
}
