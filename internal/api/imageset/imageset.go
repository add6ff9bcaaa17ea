// Package imageset lists the images that seatrial has built for a project, and finds the one
// that a manifest or a pod refers to. Package image builds them.
package imageset

import (
	"slices"

	"github.com/distribution/reference"
)

// StubID is the image id in the status of a stub's container. No real image has it.
const StubID = "sha256:0000000000000000000000000000000000000000000000000000000000000000"

// HostID is the image id of a container in whose place a command runs on the user's machine.
const HostID = "sha256:1111111111111111111111111111111111111111111111111111111111111111"

// HostName is the image of a Deployment that seatrial makes for such a command.
const HostName = "seatrial.invalid/on-host"

// Image is an image that seatrial built.
type Image struct {
	// Name is as in seatrial.yaml.
	Name string `json:"name"`
	ID   string `json:"id"`
	// Ref is its name on the cluster. It is empty on the embedded cluster, which uses Name.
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

// With returns the set with other images added, which replace those of the same name.
func (s Set) With(others Set) Set {
	replaced := func(image Image) bool {
		return slices.ContainsFunc(others, func(other Image) bool { return other.Name == image.Name })
	}
	return append(slices.DeleteFunc(slices.Clone(s), replaced), others...)
}

// Match returns the image that a reference in a manifest stands for. An image whose name has
// no tag matches every tag, but one with the exact tag wins. A reference by digest never matches.
func (s Set) Match(ref string) (Image, bool) {
	wanted, err := reference.ParseNormalizedNamed(ref)
	if err != nil {
		return Image{}, false
	}
	if _, pinned := wanted.(reference.Digested); pinned {
		return Image{}, false
	}
	wanted = reference.TagNameOnly(wanted)
	var anyTag Image
	for _, image := range s {
		name, err := reference.ParseNormalizedNamed(image.Name)
		if err != nil {
			continue
		}
		switch name.String() {
		case wanted.String():
			return image, true
		case wanted.Name():
			anyTag = image
		}
	}
	return anyTag, anyTag.ID != ""
}

// Running is Match for a pod on the cluster, which may name an image by its Ref.
func (s Set) Running(ref string) (Image, bool) {
	if i := slices.IndexFunc(s, func(image Image) bool { return image.Ref == ref }); i >= 0 {
		return s[i], true
	}
	return s.Match(ref)
}
