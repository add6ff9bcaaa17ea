package kind

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/seatrial/seatrial/internal/version"
)

// versionTag matches the end of a node image's name, without its digest.
var versionTag = regexp.MustCompile(`:v?(1\.\d+(\.\d+)?)([-_][\w.-]*)?$`)

// nodeImages returns the images that are named for the nodes. The flag's replaces the configuration's.
func nodeImages(settings *v1alpha4.Cluster, flag string) []string {
	if flag != "" {
		return []string{flag}
	}
	var images []string
	for _, node := range settings.Nodes {
		if node.Image != "" && !slices.Contains(images, node.Image) {
			images = append(images, node.Image)
		}
	}
	return images
}

// versionOf returns the version of Kubernetes that node images were built from, or else have in their tags.
func (c *call) versionOf(images []string) (string, error) {
	found := ""
	for _, image := range images {
		wanted := cmp.Or(c.recordedVersion(image), taggedVersion(image))
		if wanted == "" {
			return "", fmt.Errorf("the node image %s has no version of Kubernetes as its tag, and seatrial's kind runs no node image; "+
				"name one such as kindest/node:VERSION, or choose a version with seatrial's --kubernetes", image)
		}
		if found != "" && found != wanted {
			return "", fmt.Errorf("seatrial's kind does not support nodes of different versions: %s and %s", images[0], image)
		}
		found = wanted
	}
	return found, nil
}

func taggedVersion(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if match := versionTag.FindStringSubmatch(name); match != nil {
		return "v" + match[1]
	}
	return ""
}

// checkEmulated fails if the embedded cluster cannot be an image's version.
func checkEmulated(image, wanted string) error {
	_, err := version.Embedded(wanted)
	if errors.Is(err, version.ErrTooOld) {
		return fmt.Errorf("the node image %s: %w; use the real kind for it, or choose a version with seatrial's --kubernetes", image, err)
	}
	if err != nil {
		return fmt.Errorf("the node image %s: %w", image, err)
	}
	return nil
}

func sameMinor(a, b string) bool {
	first, firstErr := utilversion.ParseGeneric(a)
	second, secondErr := utilversion.ParseGeneric(b)
	return firstErr == nil && secondErr == nil && first.Minor() == second.Minor()
}
