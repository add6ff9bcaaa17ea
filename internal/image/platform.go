package image

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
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
	offered = slices.DeleteFunc(offered, func(name string) bool { return name == "unknown/unknown" })
	return fmt.Errorf("it is for the platform %s, and the cluster is %s; build it for that", strings.Join(offered, ", "), on)
}

// choose returns the entries of an index that could run.
func (on platform) choose(entries []v1.Descriptor) ([]v1.Descriptor, error) {
	var fitting []v1.Descriptor
	var offered []string
	for _, entry := range entries {
		if on.runs(entry.Platform) {
			fitting = append(fitting, entry)
		} else {
			offered = append(offered, entry.Platform.String())
		}
	}
	if len(fitting) == 0 {
		return nil, on.mismatchError(offered)
	}
	return fitting, nil
}
