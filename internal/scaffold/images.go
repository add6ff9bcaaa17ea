package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// localTag takes the place of a digest.
const localTag = "dev"

// image is an item of "images".
type image struct {
	Name, Go, Path string
	// Dockerfile is the source if there is no Go, and otherwise is only mentioned.
	Dockerfile string
}

type container corev1.Container

func (o object) containers() (all []container) {
	spec := lookUp[any](o.Object, "spec", "template", "spec")
	for _, item := range slices.Concat(lookUp[[]any](spec, "containers"), lookUp[[]any](spec, "initContainers")) {
		var c corev1.Container
		// The cluster has a better message for what does not convert.
		if o.isBuiltIn() && runtime.DefaultUnstructuredConverter.FromUnstructured(lookUp[map[string]any](item), &c) == nil {
			all = append(all, container(c))
		}
	}
	return all
}

func (all objects) containers() (containers []container) {
	for _, o := range all {
		containers = append(containers, o.containers()...)
	}
	return containers
}

// repository is the image without its tag and digest. It need not be a valid name.
func (c container) repository() string {
	name, _, _ := strings.Cut(c.Image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}

func isImageName(name string) bool {
	_, err := reference.ParseNormalizedNamed(name)
	return err == nil
}

func (c container) isReplaceable() bool {
	return isImageName(c.Image) && !strings.Contains(c.Image, "@")
}

func (r *repository) countIrreplaceable(all objects) int {
	return count(r.ownContainers(all), func(c container) bool { return !c.isReplaceable() })
}

// imageName puts the project's name in the place of a placeholder.
func (r *repository) imageName(c container) string {
	if isImageName(c.repository()) {
		return c.repository()
	}
	return r.names[0]
}

// path is where the container's command must be, or nothing if it runs the entrypoint.
func (c container) path() string {
	switch {
	case len(c.Command) == 0:
		return ""
	case path.IsAbs(c.Command[0]):
		return c.Command[0]
	case strings.Contains(c.Command[0], "/"):
		return path.Join("/", c.WorkingDir, c.Command[0])
	}
	return "/usr/local/bin/" + c.Command[0]
}

// ownContainers returns those whose images are built from this repository.
func (r *repository) ownContainers(all objects) []container {
	if !r.canBuild() {
		return nil
	}
	containers, programs := all.containers(), r.programs()
	var own, others []string
	for _, c := range containers {
		switch name := c.repository(); {
		case !isImageName(name), name == "controller", c.Name == "manager", slices.Contains(r.names, path.Base(name)),
			slices.ContainsFunc(programs, func(program string) bool { return r.isNamedAfter(c, program) }):
			own = append(own, name)
		// A bare name is that of an official image, such as nginx.
		case strings.Contains(name, "/") && !strings.Contains(name, "library/") && c.Name != rbacProxy && !slices.Contains(others, name):
			others = append(others, name)
		}
	}
	if len(own) == 0 && len(others) == 1 {
		own = others
	}
	return slices.DeleteFunc(containers, func(c container) bool { return !slices.Contains(own, c.repository()) })
}

func (r *repository) images(installed objects) (images []image) {
	if r.has(watchesFile) {
		r.note("%s makes this a Helm or Ansible operator, so its Dockerfile's base image is pulled, and so is what its samples run", watchesFile)
	}
	own, seen := r.ownContainers(installed), map[string]bool{}
	for _, c := range slices.Concat(own, installed.containers()) {
		if seen[c.repository()] {
			continue
		}
		seen[c.repository()] = true
		built := r.imageFor(slices.DeleteFunc(slices.Clone(own), func(other container) bool { return other.repository() != c.repository() }))
		if built.Go == "" && built.Dockerfile == "" {
			r.note("%s is pulled; to build it, add it to \"images\"", c.Image)
			continue
		}
		if built.Name = r.imageName(c); !c.isReplaceable() {
			user := installed.where(func(o object) bool {
				return slices.ContainsFunc(o.containers(), func(other container) bool { return other.Image == c.Image })
			})[0]
			r.warn(user.at, "no build can stand for the image %q; change it to %s", c.Image, built.Name)
		}
		if built.Go != "" {
			r.note("%s is built from %s", built.Name, built.Go)
		} else {
			r.note("%s is built from %s, which needs docker or podman", built.Name, built.Dockerfile)
		}
		if !slices.ContainsFunc(images, func(other image) bool { return other.Name == built.Name }) {
			images = append(images, built)
		}
	}
	return images
}

// imageFor prefers Go, which needs no builder, where one program is all that the containers run.
func (r *repository) imageFor(containers []container) image {
	if len(containers) == 0 {
		return image{}
	}
	built := image{Dockerfile: r.dockerfile()}
	first := slices.MaxFunc(containers, func(a, b container) int { return cmp.Compare(a.path(), b.path()) })
	several := slices.ContainsFunc(containers, func(c container) bool { return c.path() != "" && c.path() != first.path() })
	isScript := slices.Contains([]string{"sh", "bash", "tini", "dumb-init"}, path.Base(first.path())) || path.Ext(first.path()) == ".sh"
	if program := r.programOf(first); program != "" && !several && !isScript {
		built.Go, built.Path = strings.TrimSuffix("./"+program, "/."), first.path()
	}
	return built
}
