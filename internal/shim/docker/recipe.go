package docker

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

// recipesVariable, set to "off", has every Dockerfile built as it is written.
const recipesVariable = "SEATRIAL_RECIPES"

// A recipe is an entry of "images" that needs no Dockerfile. The Dockerfile is read as a dry run, with the
// call's target and arguments, and a recipe stands for it in two cases:
//
//   - Whatever the tag, the image would hold the recipe's Go program, and nothing else that the recipe lacks.
//   - The tag is the recipe's name, so the user has said that it is that image. The call must then be the plain
//     build of an ordinary Dockerfile, and must not be seen to compile something else.

// reading is what a build would give.
type reading struct {
	reader *recipe.Reader
	build  image.DockerfileBuild
	// asked has the call's arguments, and plain has none.
	asked, plain recipe.Outcome
}

// chooseRecipe returns the recipe that stands for a build, and tells the user. It also says why a likely one does not.
func (c *client) chooseRecipe(
	ctx context.Context, project *config.Config, build image.DockerfileBuild, names []string,
) (config.Image, bool) {
	recipes := slices.DeleteFunc(slices.Clone(project.Images), func(spec config.Image) bool { return spec.Dockerfile != "" })
	if len(recipes) == 0 || os.Getenv(recipesVariable) == "off" {
		return config.Image{}, false
	}
	r, err := read(ctx, build)
	if err != nil {
		return config.Image{}, false // The builder reports the mistake, with its line.
	}
	named := namedRecipe(project.Images, names)
	if i := slices.IndexFunc(recipes, func(spec config.Image) bool { return spec.Name == named }); i > 0 {
		recipes[0], recipes[i] = recipes[i], recipes[0]
	}
	var objections []string
	for _, spec := range recipes {
		program, holds := r.programOf(spec)
		if !holds && spec.Name != named {
			continue
		}
		if objection := r.objection(spec, spec.Name == named); objection != "" {
			objections = append(objections, fmt.Sprintf("the recipe %q in %s is not used, since %s", spec.Name, config.FileName, objection))
			continue
		}
		c.notef("%s", r.describeUse(spec))
		// Stamps such as the version change with each call. Of two values for a variable, the linker takes the later.
		for _, flag := range program.LDFlags {
			if !strings.Contains(spec.LDFlags+" ", flag+" ") {
				spec.LDFlags = strings.TrimSpace(spec.LDFlags + " " + flag)
			}
		}
		return spec, true
	}
	for _, objection := range objections {
		c.notef("%s", objection)
	}
	return config.Image{}, false
}

// namedRecipe returns the name of the entry that a pod would get for one of the tags.
func namedRecipe(specs []config.Image, tags []string) string {
	var all imageset.Set
	for _, spec := range specs {
		all = append(all, imageset.Image{Name: spec.Name, ID: spec.Name})
	}
	for _, tag := range tags {
		if found, matches := all.Match(tag); matches {
			return found.Name
		}
	}
	return ""
}

func read(ctx context.Context, build image.DockerfileBuild) (reading, error) {
	r := reading{reader: recipe.NewReader(build.Context), build: build}
	call := recipe.Call{Dockerfile: build.Dockerfile, Target: build.Target, Args: build.Args}
	var err error
	if r.asked, err = r.reader.ReadCall(ctx, call); err != nil {
		return r, err
	}
	r.plain = r.asked
	if len(build.Args) > 0 {
		call.Args = nil
		r.plain, _ = r.reader.ReadCall(ctx, call) // If it needs its arguments, they change everything.
	}
	return r, nil
}

func (r reading) programOf(spec config.Image) (recipe.Program, bool) {
	i := slices.IndexFunc(r.asked.Programs, func(p recipe.Program) bool { return spec.Go != "" && r.reader.IsPackage(p, spec.Go) })
	if i < 0 {
		return recipe.Program{}, false
	}
	return r.asked.Programs[i], true
}

func (r reading) describeUse(spec config.Image) string {
	text := fmt.Sprintf("building the recipe %q of %s in place of %s", spec.Name, config.FileName, input.Display(r.build.Dockerfile))
	if base := r.asked.Base; base != spec.Base && base != config.Scratch && !strings.Contains(base, "distroless/static") {
		text += ", and without its base " + recipe.Repository(base)
	}
	if len(r.build.Args) > 0 {
		text += "; of the build arguments (" + strings.Join(slices.Sorted(maps.Keys(r.build.Args)), ", ") + "), only linker flags are taken"
	}
	return text + "; " + recipesVariable + "=off builds the Dockerfile"
}

// objection says why a recipe cannot stand for the build, or nothing if it can.
func (r reading) objection(spec config.Image, isNamed bool) string {
	program, holds := r.programOf(spec)
	if objection := r.inputsObjection(); objection != "" {
		return objection
	}
	if !holds && len(r.asked.Programs) > 0 {
		return "the Dockerfile builds ./" + r.asked.Programs[0].Package
	}
	if objection := compilerDifference(spec, program); holds && objection != "" {
		return objection
	}
	unusual := r.unusualCall(holds)
	switch {
	case isNamed && unusual == "":
		return ""
	case holds:
		return r.contentsDifference(spec, program)
	}
	return unusual
}

// inputsObjection finds what would go into the image, and into no recipe.
func (r reading) inputsObjection() string {
	if r.build.Target != "" && !r.asked.HasTarget {
		return "the Dockerfile has no stage " + r.build.Target
	}
	for _, step := range r.asked.Steps {
		if !slices.Contains(r.plain.Steps, step) {
			return "the build arguments change what the Dockerfile runs"
		}
	}
	for _, file := range r.asked.Files {
		if program := goProgramAt(filepath.Join(r.build.Context, file.Source)); program != "" {
			return "the Dockerfile copies " + input.Display(program) + ", which is built already"
		}
	}
	return ""
}

// goProgramAt returns the file, or one in the folder, that is a compiled Go program.
func goProgramAt(name string) string {
	files := []string{name}
	entries, _ := os.ReadDir(name)
	for _, entry := range entries {
		files = append(files, filepath.Join(name, entry.Name()))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if _, err := buildinfo.ReadFile(file); err == nil {
			return file
		}
	}
	return ""
}

// unusualCall says how a call differs from the plain build of an ordinary Dockerfile. A Go program's base does not count.
func (r reading) unusualCall(isGo bool) string {
	switch name := filepath.Base(r.build.Dockerfile); {
	case !strings.EqualFold(name, defaultDockerfile) && name != "Containerfile":
		return name + " may describe another edition of the image"
	case r.asked.Stage != "":
		return "--target " + r.asked.Stage + " is not the Dockerfile's last stage"
	case !reflect.DeepEqual(essentials(r.asked.Image), essentials(r.plain.Image)), !isGo && r.asked.Base != r.plain.Base:
		return "the build arguments change the image"
	}
	return ""
}

// essentials leaves out what build arguments may change without making another image of it.
func essentials(described recipe.Image) recipe.Image {
	described.Base, described.BuildArgs = "", nil
	programs := described.Programs
	described.Programs = nil
	for _, p := range programs {
		kept := recipe.GoBuild{Package: p.Package, Tags: p.Tags, Env: p.Env, Cgo: p.Cgo}
		described.Programs = append(described.Programs, recipe.Program{Path: p.Path, GoBuild: kept})
	}
	return described
}
