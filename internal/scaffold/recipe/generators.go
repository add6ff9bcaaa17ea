package recipe

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

var (
	controllerGen = regexp.MustCompile(`(?i)controller.gen`)
	// quickTools may run before each build: they work on the repository's files, and need no network.
	quickTools = []string{
		"controller-gen", "kustomize", "yq", "gofmt", "goimports",
		"awk", "cat", "chmod", "cp", "find", "ln", "mkdir", "mktemp", "mv", "perl", "rm", "sed", "tee", "touch", "xargs",
	}
)

// Generator is a target that brings generated files up to date.
type Generator struct {
	Target string
	// RunsControllerGen is false for a target that only has a generator's usual name.
	RunsControllerGen bool
	// Obstacle says why it may be slow or fail on this machine, if it may.
	Obstacle string
}

// Generators returns the targets "manifests" and "generate", as far as they exist.
func (r *Reader) Generators(ctx context.Context) []Generator {
	var generators []Generator
	for _, name := range []string{"manifests", "generate"} {
		target := r.target(ctx, name)
		if target == nil {
			continue
		}
		// Without --always-make, a tool that is installed is not installed again.
		commands := r.dryRunMake(ctx, makeCall{dir: ".", file: r.makefileIn("."), args: []string{name}}, 0)
		generator := Generator{Target: name, Obstacle: r.obstacle(commands)}
		generator.RunsControllerGen = controllerGen.MatchString(target.recipe) ||
			slices.ContainsFunc(target.prerequisites, controllerGen.MatchString) ||
			slices.ContainsFunc(commands, func(c Command) bool { return c.Program == "controller-gen" })
		generators = append(generators, generator)
	}
	return generators
}

func (r *Reader) obstacle(commands []Command) string {
	for _, c := range commands {
		verb := parseArguments(c.Args, "C").word(0)
		switch {
		case c.Program == "curl", c.Program == "wget", c.Program == "go" && (verb == "install" || verb == "get" || verb == "build"):
			return "it installs a tool first"
		case c.Path == "go" && c.Program != "go":
			return "it builds " + c.Program + " first"
		case !r.isInstalled(c):
			// The lines of $(info …) look like commands too.
			if slices.Contains(quickTools, c.Program) || strings.Contains(c.Path, "/") {
				return c.Program + " is not installed"
			}
		case !slices.Contains(quickTools, c.Program):
			return "it also runs " + c.Program
		}
	}
	return ""
}

func (r *Reader) isInstalled(c Command) bool {
	if strings.Contains(c.Path, "/") {
		_, err := os.Stat(r.abs(r.resolve(c.Dir, c.Path)))
		return err == nil
	}
	_, err := exec.LookPath(c.Path)
	return err == nil
}
