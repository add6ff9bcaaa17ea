package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

type container corev1.Container

func (o object) containers() []container {
	var all []container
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

func (all objects) containers() []container {
	var containers []container
	for _, o := range all {
		containers = append(containers, o.containers()...)
	}
	return containers
}

// repository is the image without its tag and digest. It need not be a valid name.
func (c container) repository() string { return recipe.Repository(c.Image) }

func isImageName(name string) bool {
	_, err := reference.ParseNormalizedNamed(name)
	return err == nil
}

func (c container) isReplaceable() bool {
	return isImageName(c.Image) && !strings.Contains(c.Image, "@")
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

// mentions reports whether an argument or variable names an image. That is how operators learn their operands' images.
func (c container) mentions(image string) bool {
	texts := slices.Concat(c.Command, c.Args)
	for _, variable := range c.Env {
		texts = append(texts, variable.Value)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(image, "/") && recipe.Repository(text[strings.LastIndex(text, "=")+1:]) == image
	})
}

// userOf returns the first object that has a container with c's image. There must be one.
func (all objects) userOf(c container) object {
	return all.where(func(o object) bool {
		return slices.ContainsFunc(o.containers(), func(other container) bool { return other.Image == c.Image })
	})[0]
}
