package kind

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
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

// versionOf returns the version of Kubernetes that node images have in their tags.
func versionOf(images []string) (string, error) {
	found := ""
	for _, image := range images {
		name, _, _ := strings.Cut(image, "@")
		match := versionTag.FindStringSubmatch(name)
		if match == nil {
			return "", fmt.Errorf("the node image %s has no version of Kubernetes as its tag, and seatrial's kind runs no node image; "+
				"name one such as kindest/node:VERSION, or choose a version with seatrial's --kubernetes", image)
		}
		if found != "" && found != "v"+match[1] {
			return "", fmt.Errorf("seatrial's kind does not support nodes of different versions: %s and %s", images[0], image)
		}
		found = "v" + match[1]
	}
	return found, nil
}

func sameMinor(a, b string) bool {
	first, firstErr := utilversion.ParseGeneric(a)
	second, secondErr := utilversion.ParseGeneric(b)
	return firstErr == nil && secondErr == nil && first.Minor() == second.Minor()
}
