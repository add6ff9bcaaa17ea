package image

import (
	"github.com/distribution/reference"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Suggest returns a hint to add to the error of a pull, if ref looks like a misspelling of a built image.
func Suggest(built imageset.Set, ref string) string {
	for _, image := range built {
		if _, near := input.Nearest(repositoryOf(ref), []string{repositoryOf(image.Name)}); near {
			return "; seatrial.yaml builds " + image.Name
		}
	}
	return ""
}

func repositoryOf(ref string) string {
	parsed, err := reference.ParseNormalizedNamed(ref)
	if err != nil {
		return ref
	}
	return reference.FamiliarName(parsed)
}
