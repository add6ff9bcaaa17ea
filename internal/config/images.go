package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/distribution/reference"

	"github.com/seatrial/seatrial/internal/input"
)

// Words is a list, which may also be written as text with commas or spaces.
type Words []string

// UnmarshalJSON accepts both forms.
func (w *Words) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*w = strings.Fields(strings.ReplaceAll(text, ",", " "))
		return nil
	}
	if json.Unmarshal(data, (*[]string)(w)) != nil {
		return errors.New("write a list of words")
	}
	return nil
}

func (l *loader) images(nodes []input.Node) []Image {
	var images []Image
	names := unique{}
	for _, node := range nodes {
		var entry imageEntry
		if !l.decode(node, "an image", &entry) {
			continue
		}
		image := Image{
			Name: entry.Name, Go: entry.Go, Dir: entry.Dir, Archive: entry.Archive, Dockerfile: entry.Dockerfile,
			Path: entry.Path, Base: entry.Base, LDFlags: entry.LDFlags, Tags: entry.Tags, Context: entry.Context,
			Env: l.variables(entry.Env, `"env"`), Args: l.variables(entry.Args, `"args"`),
		}
		l.imageName(node, image.Name, names)
		l.imageSource(node, &image)
		images = append(images, image)
	}
	return images
}

func (l *loader) imageName(node input.Node, name string, names unique) {
	at := valueAt(node, "name")
	if name == "" {
		l.failf(at, `the image needs a "name", spelt as the manifests spell it`)
		return
	}
	parsed, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		l.failf(at, "%q is not an image name such as example.com/operator or operator:v1: %v", name, err)
		return
	}
	if _, pinned := parsed.(reference.Digested); pinned {
		l.failf(at, "a reference by digest is never replaced; name the image without the digest")
	}
	l.claim(names, "image", reference.FamiliarString(parsed), at)
}

func (l *loader) imageSource(node input.Node, image *Image) {
	source := l.oneOf(node, "the image", "go", "dir", "archive", "dockerfile")
	image.At = valueAt(node, source)
	switch source {
	case "go":
		if !l.isImportPath(image.Go) {
			image.Go = l.absolute(image.Go)
		}
	case "dir":
		image.Dir = l.absolute(image.Dir)
	case "archive":
		image.Archive = l.absolute(image.Archive)
	case "dockerfile":
		image.Dockerfile = l.absolute(image.Dockerfile)
		image.Context = l.absolute(cmp.Or(image.Context, filepath.Dir(image.Dockerfile)))
	default:
		return
	}
	if source != "go" {
		l.onlyWith(node, "go", "base", "ldflags", "tags", "env")
	}
	if source != "dockerfile" {
		l.onlyWith(node, "dockerfile", "context", "args")
	}
	if source != "go" && source != "dir" {
		l.onlyWith(node, "go", "path")
	}
	if _, err := reference.ParseNormalizedNamed(image.Base); image.Base != "" && err != nil {
		l.failf(valueAt(node, "base"), `"base" must be an image's name, not %q: %v`, image.Base, err)
	}
	if image.Path != "" && (!path.IsAbs(image.Path) || strings.HasSuffix(image.Path, "/") || path.Clean(image.Path) == "/") {
		l.failf(valueAt(node, "path"), `"path" must be a file's absolute path in the image, such as /manager, not %q`, image.Path)
	}
}

// isImportPath tells example.com/operator/cmd from cmd/operator and main.go.
func (l *loader) isImportPath(name string) bool {
	first, _, several := strings.Cut(name, "/")
	if !several || strings.HasPrefix(first, ".") || !strings.Contains(first, ".") {
		return false
	}
	_, err := os.Stat(l.absolute(first))
	return err != nil
}
