package version

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	semantic "k8s.io/apimachinery/pkg/util/version"
	base "k8s.io/component-base/version"
)

// olderMinors is how many minor versions before its own a release of Kubernetes can emulate.
const olderMinors = 3

// ErrTooOld is in the error for a version that the linked Kubernetes no longer emulates.
var ErrTooOld = errors.New("too old")

var kubernetesSyntax = regexp.MustCompile(`^v1\.(0|[1-9]\d{0,3})(\.(0|[1-9]\d{0,3}))?$`)

// ParseKubernetes takes a version such as 1.35, v1.35 or v1.35.2, and returns it with its leading v.
func ParseKubernetes(text string) (string, error) {
	version := "v" + strings.TrimPrefix(text, "v")
	if !kubernetesSyntax.MatchString(version) {
		return "", fmt.Errorf("%q is not a version of Kubernetes, such as 1.35 or v1.35.2", text)
	}
	return version, nil
}

// Embedded returns the whole version that the linked Kubernetes reports when it is asked to
// be the wanted one, or an error if it cannot emulate that. If none is wanted, it is itself.
func Embedded(wanted string) (string, error) {
	if wanted == "" {
		return Kubernetes(), nil
	}
	return emulatedBy(linked(), wanted)
}

// EmbeddedMinors lists the minor versions that Embedded accepts, from the oldest on.
func EmbeddedMinors() []string { return minorsOf(linked()) }

// linked falls back on the constant in Kubernetes' libraries, for programs that link only those.
func linked() *semantic.Version {
	if version, err := semantic.ParseSemantic(Kubernetes()); err == nil {
		return version
	}
	return semantic.MustParseSemantic(base.DefaultKubeBinaryVersion + ".0")
}

func minorsOf(binary *semantic.Version) []string {
	var minors []string
	for minor := binary.Minor() - olderMinors; minor <= binary.Minor(); minor++ {
		minors = append(minors, fmt.Sprintf("v%d.%d", binary.Major(), minor))
	}
	return minors
}

func emulatedBy(binary *semantic.Version, wanted string) (string, error) {
	wanted, err := ParseKubernetes(wanted)
	if err != nil {
		return "", err
	}
	parsed, err := semantic.ParseGeneric(wanted)
	if err != nil {
		return "", err
	}
	minors := minorsOf(binary)
	offer := fmt.Sprintf("this seatrial runs %s to %s", minors[0], minors[olderMinors])
	switch {
	case parsed.Minor() > binary.Minor():
		return "", fmt.Errorf("Kubernetes %s is too new: %s", wanted, offer)
	case parsed.Minor()+olderMinors < binary.Minor():
		return "", fmt.Errorf("Kubernetes %s is %w: %s", wanted, ErrTooOld, offer)
	case HasPatch(wanted):
		return wanted, nil
	case parsed.Minor() == binary.Minor():
		return "v" + binary.String(), nil
	}
	return wanted + ".0", nil
}

// HasPatch tells a whole version, such as v1.35.2, from a minor one.
func HasPatch(version string) bool { return strings.Count(version, ".") > 1 }
