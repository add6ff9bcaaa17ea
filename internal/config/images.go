package config

import (
	"encoding/json"
	"errors"
	"os"
	"path"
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
		var entry struct {
			Image
			Variables  input.Node `json:"env"`
			Archive    input.Node `json:"archive"`
			Dockerfile input.Node `json:"dockerfile"`
			Context    input.Node `json:"context"`
			Args       input.Node `json:"args"`
		}
		if !l.decode(node, "an image", &entry) || l.refuse(node, "archive", "dockerfile", "context", "args") {
			continue
		}
		image := entry.Image
		image.Env = l.environment(entry.Variables)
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
	source := l.oneOf(node, "the image", "go", "dir")
	image.At = valueAt(node, source)
	switch source {
	case "go":
		if !l.isImportPath(image.Go) {
			image.Go = l.absolute(image.Go)
		}
	case "dir":
		image.Dir = l.absolute(image.Dir)
		l.onlyWith(node, "go", "ldflags", "tags", "env")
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
