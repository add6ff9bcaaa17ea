package image

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// platform is the operating system and architecture of a cluster's nodes.
type platform v1.Platform

var native = platform{OS: "linux", Architecture: runtime.GOARCH}

func (on platform) String() string { return v1.Platform(on).String() }

// fileSuffix keeps the cached files of another architecture apart from this machine's.
func (on platform) fileSuffix() string {
	if on.Architecture == native.Architecture {
		return ""
	}
	return "-" + on.Architecture
}

// runs reports whether an image for p can run here. An image that names no platform can.
func (on platform) runs(p *v1.Platform) bool {
	if p == nil {
		return true
	}
	return cmp.Or(p.OS, on.OS) == on.OS && cmp.Or(p.Architecture, on.Architecture) == on.Architecture
}

func (on platform) mismatchError(offered []string) error {
	return fmt.Errorf("it is for the platform %s, and the cluster is %s; build it for that", strings.Join(offered, ", "), on)
}

// choose returns the entries of an index that could run, the best first.
func (on platform) choose(entries []v1.Descriptor) ([]v1.Descriptor, error) {
	var fitting []v1.Descriptor
	var offered []string
	for _, entry := range entries {
		switch {
		case isArtifact(entry):
		case on.runs(entry.Platform):
			fitting = append(fitting, entry)
		default:
			offered = append(offered, entry.Platform.String())
		}
	}
	if len(fitting) == 0 && len(offered) == 0 {
		return nil, errors.New("its index lists no container image")
	}
	if len(fitting) == 0 {
		return nil, on.mismatchError(offered)
	}
	slices.SortStableFunc(fitting, func(a, b v1.Descriptor) int { return cmp.Compare(riskOf(a.Platform), riskOf(b.Platform)) })
	return fitting, nil
}

// isArtifact reports whether an entry is no image, but for example an attestation or a signature.
func isArtifact(entry v1.Descriptor) bool {
	isImage := entry.ArtifactType == "" || types.MediaType(entry.ArtifactType).IsConfig()
	return !isImage || entry.Annotations["vnd.docker.reference.type"] != "" || entry.Platform != nil && entry.Platform.OS == "unknown"
}

// riskOf puts what any processor of the architecture runs before variants such as amd64/v3, and those before a guess.
func riskOf(p *v1.Platform) int {
	switch {
	case p == nil || p.Architecture == "":
		return 2
	case p.Variant == "", p.Architecture == "amd64" && p.Variant == "v1", p.Architecture == "arm64" && p.Variant == "v8":
		return 0
	}
	return 1
}
