package image

import (
	"slices"

	"github.com/distribution/reference"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Image is an image that seatrial built.
type Image struct {
	// Name is as in seatrial.yaml.
	Name string `json:"name"`
	ID   string `json:"id"`
	// Ref is its name on the cluster. It is empty on the embedded one, where Name serves.
	Ref string `json:"ref,omitempty"`
	// Cached says that the build found nothing new.
	Cached bool `json:"-"`
}

// ShortID returns enough of the id to tell builds apart.
func (i Image) ShortID() string {
	const prefix, digits = len("sha256:"), 12
	return i.ID[prefix : prefix+digits]
}

// Set is a project's images.
type Set []Image

// With returns the set with other images, which replace those of the same name.
func (s Set) With(others Set) Set {
	replaced := func(image Image) bool {
		return slices.ContainsFunc(others, func(other Image) bool { return other.Name == image.Name })
	}
	return append(slices.DeleteFunc(slices.Clone(s), replaced), others...)
}

// Match returns the image that stands for a reference in a pod. A name with a
// tag wins over one without; a reference by digest never matches.
func (s Set) Match(ref string) (Image, bool) {
	wanted, err := reference.ParseNormalizedNamed(ref)
	if _, pinned := wanted.(reference.Digested); err != nil || pinned {
		return Image{}, false
	}
	wanted = reference.TagNameOnly(wanted)
	var anyTag Image
	for _, image := range s {
		name, err := reference.ParseNormalizedNamed(image.Name)
		switch {
		case err != nil:
		case name.String() == wanted.String():
			return image, true
		case name.String() == wanted.Name():
			anyTag = image
		}
	}
	return anyTag, anyTag.ID != ""
}

// Running is Match for a pod on the cluster, which may name a build by its Ref.
func (s Set) Running(ref string) (Image, bool) {
	if i := slices.IndexFunc(s, func(image Image) bool { return image.Ref == ref }); i >= 0 {
		return s[i], true
	}
	return s.Match(ref)
}

// Suggest returns advice on the image that a reference was probably meant for.
func (s Set) Suggest(ref string) string {
	repository := func(name string) string {
		if parsed, err := reference.ParseNormalizedNamed(name); err == nil {
			return reference.FamiliarName(parsed)
		}
		return name
	}
	for _, image := range s {
		if _, near := input.Nearest(repository(ref), []string{repository(image.Name)}); near {
			return "; seatrial.yaml builds " + image.Name
		}
	}
	return ""
}
