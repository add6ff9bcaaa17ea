package config

import (
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/seatrial/seatrial/internal/project/input"
)

// AnyImage is the name that stands for every image with no entry of its own.
const AnyImage = "*"

// Stub says whether the containers of an image are to run nothing.
type Stub struct {
	Name string `json:"name"`
	// Exempt is set by "stub: false", and for an image that is built.
	Exempt bool `json:"exempt,omitempty"`
	// Built says that a build has this name. No build stands for a reference by digest.
	Built bool           `json:"built,omitempty"`
	At    input.Position `json:"-"`
}

// Stubs decide which images are stubs. Where none is, the list is empty.
type Stubs []Stub

// Has reports whether a pod's image is a stub. An entry with a digest wins over
// one with a tag, that over a bare name, and that over AnyImage.
func (s Stubs) Has(ref string) bool {
	for _, name := range namesOf(ref) {
		for _, stub := range s {
			if stub.Built && strings.Contains(ref, "@") {
				continue
			}
			if fullName(stub.Name) == name {
				return !stub.Exempt
			}
		}
	}
	return false
}

// Names returns the entries that make stubs.
func (s Stubs) Names() []string {
	var names []string
	for _, stub := range s {
		if !stub.Exempt {
			names = append(names, stub.Name)
		}
	}
	return names
}

// namesOf returns the full names that may stand for a reference, the closest first.
func namesOf(ref string) []string {
	parsed, err := reference.ParseNormalizedNamed(ref)
	if err != nil {
		return nil
	}
	parsed = reference.TagNameOnly(parsed)
	names := []string{parsed.String()}
	if pinned, ok := parsed.(reference.Digested); ok {
		names = append(names, parsed.Name()+"@"+pinned.Digest().String())
	}
	if tagged, ok := parsed.(reference.Tagged); ok {
		names = append(names, parsed.Name()+":"+tagged.Tag())
	}
	return append(names, parsed.Name(), AnyImage)
}

func fullName(name string) string {
	parsed, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return name
	}
	return parsed.String()
}

func (l *loader) stub(node input.Node, entry imageEntry, names unique) Stub {
	if entry.Name == AnyImage {
		l.checkUnique(names, "image", AnyImage, valueAt(node, "name"))
	} else {
		l.imageName(node, entry.Name, names)
	}
	for _, key := range node.Without("name", "stub").Keys() {
		name, _ := key.Text()
		l.failf(key.Position(), `a stub is not built and runs nothing; remove %q or "stub"`, name)
	}
	return Stub{Name: entry.Name, Exempt: !entry.Stub, At: valueAt(node, "stub")}
}

// completeStubs adds --stub-images and the builds, and refuses stubs where the container runtime is not ours.
func (l *loader) completeStubs(options Options, config *Config) {
	if options.StubImages {
		config.Stubs = slices.DeleteFunc(config.Stubs, func(stub Stub) bool { return stub.Name == AnyImage })
		config.Stubs = append(config.Stubs, Stub{Name: AnyImage})
	}
	if len(config.Stubs.Names()) == 0 {
		config.Stubs = nil
		return
	}
	for _, image := range config.Images {
		config.Stubs = append(config.Stubs, Stub{Name: image.Name, Exempt: true, Built: true})
	}
	provider := config.Cluster.Provider
	if provider == Embedded {
		return
	}
	for _, stub := range config.Stubs {
		switch {
		case stub.Exempt:
		case options.StubImages && stub.Name == AnyImage:
			l.failf(stub.At, "--stub-images works only on the embedded cluster, and the provider is %q; leave the flag out", provider)
		default:
			l.failf(stub.At, `the stub %q works only on the embedded cluster, and the provider is %q; `+
				`remove it, or set "stub: false" in a profile`, stub.Name, provider)
		}
	}
}
