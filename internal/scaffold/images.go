package scaffold

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

// localTag replaces a digest in the name of an image that is built.
const localTag = "dev"

func (r *repository) countIrreplaceable(all objects) int {
	return count(r.ownContainers(all), func(c container) bool { return !c.isReplaceable() })
}

// imageName puts the project's name in the place of a placeholder.
func (r *repository) imageName(c container) string {
	switch {
	case strings.HasPrefix(c.Image, recipe.KoScheme):
		name := r.names[0] + "/" + label(path.Base(c.Image))
		r.koImages[name] = c.Image
		return name
	case isImageName(c.repository()):
		return c.repository()
	}
	return r.names[0]
}

// isNamedBy reports whether a recipe tags its image as a container's, in whatever registry.
func isNamedBy(built recipe.Image, c container) bool {
	return slices.ContainsFunc(built.Names, func(name string) bool {
		// A bare name, such as controller or redis, says too little.
		areQualified := strings.Contains(name, "/") && strings.Contains(c.Image, "/")
		return name == c.repository() || areQualified && len(built.Programs) > 0 && path.Base(name) == path.Base(c.repository())
	})
}

// ownContainers returns those whose images are built from this repository.
func (r *repository) ownContainers(all objects) []container {
	if !r.canBuild() {
		return nil
	}
	containers, programs := all.containers(), r.programs()
	var own, managers, others []string
	for _, c := range containers {
		name := c.repository()
		switch {
		case !isImageName(name), r.koImages[name] != "", name == "controller", slices.Contains(r.names, path.Base(name)),
			slices.ContainsFunc(r.builds.Images, func(built recipe.Image) bool { return isNamedBy(built, c) }),
			slices.ContainsFunc(programs, func(program string) bool { return r.isNamedAfter(c, program) }):
			own = append(own, name)
		case c.Name == "manager":
			managers = append(managers, name)
		// A bare name is that of an official image, such as nginx.
		case strings.Contains(name, "/") && !strings.Contains(name, "library/") && c.Name != rbacProxy && !slices.Contains(others, name):
			others = append(others, name)
		}
	}
	if len(own) == 0 {
		own = managers
	}
	if len(own) == 0 && len(others) == 1 {
		own = others
	}
	return slices.DeleteFunc(containers, func(c container) bool { return !slices.Contains(own, c.repository()) })
}

// images returns those to build, and the repository's others that could be built without a builder.
func (r *repository) images(ctx context.Context, installed objects) (images, others []image) {
	if r.has(watchesFile) {
		r.note("%s makes this a Helm or Ansible operator, so its Dockerfile's base image is pulled, and so is what its samples run",
			watchesFile)
	}
	own, seen := r.ownContainers(installed), map[string]bool{}
	isShared := slices.ContainsFunc(own, func(c container) bool { return c.repository() != own[0].repository() })
	for _, c := range slices.Concat(own, installed.containers()) {
		if seen[c.repository()] {
			continue
		}
		seen[c.repository()] = true
		users := slices.DeleteFunc(slices.Clone(own), func(other container) bool { return other.repository() != c.repository() })
		built, canBuild := r.imageFor(ctx, users, isShared)
		if !canBuild {
			r.note("%s is pulled; to build it, add it to \"images\"", c.Image)
			continue
		}
		built.Name = r.imageName(c)
		if !c.isReplaceable() {
			r.warn(installed.userOf(c).at, "no build can stand for the image %q; change it to %s", c.Image, built.Name)
		}
		if !slices.ContainsFunc(images, func(other image) bool { return other.Name == built.Name }) {
			r.explainImage(built)
			images = append(images, built)
		}
	}
	return r.addOperandImages(images, installed)
}

// addOperandImages adds the repository's images that the operator is told to start.
func (r *repository) addOperandImages(images []image, installed objects) (all, others []image) {
	var notBuilt []string
	for _, built := range r.builds.Images {
		entry, canBuild := r.translate(built, nil)
		isSame := func(other image) bool {
			return other.Go == entry.Go && other.Dockerfile == entry.Dockerfile && other.Base == entry.Base
		}
		named := slices.IndexFunc(built.Names, func(name string) bool { return isImageName(name) && strings.Contains(name, "/") })
		if !canBuild || named < 0 || slices.ContainsFunc(images, isSame) || slices.ContainsFunc(others, isSame) {
			continue
		}
		entry.Name = built.Names[named]
		if entry.Go == "" {
			notBuilt = distinct(append(notBuilt, built.Dockerfile)...)
			continue
		}
		if slices.ContainsFunc(installed.containers(), func(c container) bool { return c.mentions(entry.Name) }) {
			r.explainImage(entry)
			images = append(images, entry)
			continue
		}
		r.note("no manifest names %s, so its build from %s is commented out", entry.Name, entry.Go)
		others = append(others, entry)
	}
	if len(notBuilt) > 0 {
		r.note("the repository's other images are not built: %s", someOf(notBuilt))
	}
	return images, others
}

// imageFor returns how to build the image of some containers. isShared says that the repository has other images too.
func (r *repository) imageFor(ctx context.Context, containers []container, isShared bool) (image, bool) {
	if len(containers) == 0 {
		return image{}, false
	}
	return r.translate(r.recipeFor(ctx, containers[0], isShared), containers)
}

// recipeFor returns the recipe of a container's image, by the surest sign that there is. It may be empty.
func (r *repository) recipeFor(ctx context.Context, c container, isShared bool) recipe.Image {
	if strings.HasPrefix(c.Image, recipe.KoScheme) {
		return r.recipe.KoImage(ctx, c.Image)
	}
	if original, isRenamed := r.koImages[c.repository()]; isRenamed {
		return r.recipe.KoImage(ctx, original)
	}
	holds := func(matches func(recipe.Program) bool) func(recipe.Image) bool {
		return func(built recipe.Image) bool { return slices.ContainsFunc(built.Programs, matches) }
	}
	// With several images, one that is called after a program is that program's, whatever the main Dockerfile builds.
	isForOneProgram := isShared && !slices.Contains(r.names, path.Base(c.repository())) && c.repository() != "controller" &&
		slices.ContainsFunc(r.programs(), func(program string) bool { return r.isNamedAfter(c, program) })
	for _, fits := range []func(recipe.Image) bool{
		func(built recipe.Image) bool { return slices.Contains(built.Names, c.repository()) },
		func(built recipe.Image) bool { return isNamedBy(built, c) },
		holds(func(p recipe.Program) bool { return isForOneProgram && r.isNamedAfter(c, p.Package) }),
		holds(func(p recipe.Program) bool { return !isForOneProgram && p.Path == c.path() }),
		holds(func(p recipe.Program) bool { return path.Base(p.Package) == path.Base(c.repository()) && isShared }),
		func(recipe.Image) bool { return !isForOneProgram },
	} {
		if i := slices.IndexFunc(r.builds.Images, fits); i >= 0 {
			return r.builds.Images[i]
		}
	}
	return recipe.Image{}
}

// explainImage says where each answer came from, and what is not carried over.
func (r *repository) explainImage(built image) {
	switch {
	case built.Go != "":
		r.note("%s is built from %s, %s", built.Name, built.Go, built.Origin)
	case built.Base != "":
		r.note("%s is made from %s and the repository's files, %s", built.Name, built.Base, built.Origin)
	default:
		r.note("%s is built from %s, since %s", built.Name, built.Dockerfile, built.Origin)
	}
	var carried []string
	for _, file := range built.Files {
		carried = append(carried, file.Sources...)
	}
	if built.LDFlags != nil {
		carried = append(carried, "its linker flags")
	}
	if built.Tags != nil {
		carried = append(carried, "the tags "+strings.Join(built.Tags, ","))
	}
	if len(carried) > 0 {
		r.note("  with %s", strings.Join(carried, ", "))
	}
	for _, part := range built.omitted {
		r.warn(input.Position{}, "not carried over to %s: %s", built.Name, part)
	}
}
