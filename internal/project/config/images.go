package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/input"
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

// Scratch is the base that holds nothing.
const Scratch = "scratch"

var builders = []string{"seatrial", "docker", "podman"}

func (l *loader) images(nodes []input.Node) ([]Image, Stubs) {
	var images []Image
	var stubs Stubs
	names := unique{}
	for _, node := range nodes {
		var entry imageEntry
		if !l.decode(node, "an image", &entry) {
			continue
		}
		if entry.Stub || has(node, "stub") && len(node.Without("name", "stub").Keys()) == 0 {
			stubs = append(stubs, l.stub(node, entry, names))
			continue
		}
		image := Image{
			Name: entry.Name, Go: entry.Go, Dir: entry.Dir, Archive: entry.Archive, Dockerfile: entry.Dockerfile,
			Path: entry.Path, Base: entry.Base, LDFlags: entry.LDFlags, Tags: entry.Tags, Context: entry.Context,
			Env: l.variables(entry.Env, `"env"`),
		}
		if _, pinned := l.imageName(node, image.Name, names).(reference.Digested); pinned {
			l.failf(valueAt(node, "name"), "a reference by digest is never replaced; name the image without the digest")
		}
		l.imageSource(node, entry, &image)
		images = append(images, image)
	}
	return images, stubs
}

// imageName returns nil for a name that is not valid.
func (l *loader) imageName(node input.Node, name string, names unique) reference.Named {
	at := valueAt(node, "name")
	switch name {
	case "":
		l.failf(at, `the image needs a "name", spelt as the manifests spell it`)
		return nil
	case AnyImage:
		l.failf(at, `the name "*" goes only with "stub: true"; name the image as the manifests spell it`)
		return nil
	}
	parsed, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		l.failf(at, "%q is not an image name such as example.com/operator or operator:v1: %v", name, err)
		return nil
	}
	l.checkUnique(names, "image", reference.FamiliarString(parsed), at)
	return parsed
}

// sourceKey returns the key that says how an image is built, or "" after an error.
func (l *loader) sourceKey(node input.Node) string {
	if _, isGo := node.Get("go"); isGo {
		return l.oneOf(node, "the image", "go", "dir", "archive", "dockerfile")
	}
	hasSource := slices.ContainsFunc([]string{"base", "dir", "archive", "dockerfile"}, func(key string) bool { return has(node, key) })
	if !hasSource && has(node, "files") {
		l.failf(node.Position(), `the image needs "go" or a "base"; write "base: %s" to start from nothing`, Scratch)
		return ""
	}
	return l.oneOf(node.Without("stub"), "the image", "go", "dir", "archive", "dockerfile", "base", "stub")
}

func (l *loader) imageSource(node input.Node, entry imageEntry, image *Image) {
	source := l.sourceKey(node)
	image.At = valueAt(node, source)
	switch source {
	case "go":
		if !l.isImportPath(image.Go) {
			image.Go = l.absolute(image.Go)
		}
		image.Contents = l.contents(node, entry)
	case "base":
		image.Contents = l.contents(node, entry)
	case "dir":
		image.Dir = l.absolute(image.Dir)
	case "archive":
		image.Archive = l.absolute(image.Archive)
	case "dockerfile":
		image.Dockerfile = l.absolute(image.Dockerfile)
		image.Context = l.absolute(cmp.Or(image.Context, filepath.Dir(image.Dockerfile)))
		image.Args = l.variables(entry.Args, `"args"`)
		image.Target, image.Builder = entry.Target, entry.Builder
		if image.Builder != "" && !slices.Contains(builders, image.Builder) {
			l.failf(valueAt(node, "builder"), "there is no builder %q%s", image.Builder, input.SuggestOrList(image.Builder, builders))
		}
	default:
		return
	}
	l.rejectMisplacedImageKeys(node, source)
	if _, err := reference.ParseNormalizedNamed(image.Base); image.Base != "" && err != nil {
		l.failf(valueAt(node, "base"), `"base" must be an image's name, not %q: %v`, image.Base, err)
	}
	if image.Path != "" && (!path.IsAbs(image.Path) || strings.HasSuffix(image.Path, "/") || path.Clean(image.Path) == "/") {
		l.failf(valueAt(node, "path"), `"path" must be a file's absolute path in the image, such as /manager, not %q`, image.Path)
	}
}

// imageKeys are the keys of an image that only some sources read.
var imageKeys = map[string][]string{
	"path": {"go", "dir"}, "ldflags": {"go"}, "tags": {"go"}, "env": {"go"},
	"files": {"go", "base"}, "links": {"go", "base"}, "command": {"go", "base"},
	"user": {"go", "base"}, "workingDir": {"go", "base"}, "containerEnv": {"go", "base"},
	"cmd": {"go", "base"}, "args": {"dockerfile"}, "context": {"dockerfile"},
	"target": {"dockerfile"}, "builder": {"dockerfile"},
}

func (l *loader) rejectMisplacedImageKeys(node input.Node, source string) {
	for _, key := range node.Keys() {
		name, _ := key.Text()
		readers := imageKeys[name]
		if readers == nil || slices.Contains(readers, source) {
			continue
		}
		remedy := "remove it"
		if name == "env" && source == "base" {
			remedy = `the container's variables go under "containerEnv"`
		}
		if name == "args" && (source == "go" || source == "base") {
			remedy = `the container's default arguments go under "cmd"`
		}
		l.failf(key.Position(), `%q goes only with "%s"; %s`, name, strings.Join(readers, `" or "`), remedy)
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

// ImageNames returns the project's images as if they were built, to match references with. Each has its name for an id.
func (c *Config) ImageNames() imageset.Set {
	var named imageset.Set
	for _, image := range c.Images {
		named = append(named, imageset.Image{Name: image.Name, ID: image.Name})
	}
	return named
}
