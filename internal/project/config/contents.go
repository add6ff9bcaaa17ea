package config

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Contents are what an image adds to its base, beside a Go program.
type Contents struct {
	Files []ImageFile
	Links []ImageLink
	// Command and Cmd are nil where the file does not set them.
	Command, Cmd     []string
	User, WorkingDir string
	Env              map[string]string
}

// ImageFile is a file or folder of the project, and its place in an image.
type ImageFile struct {
	// Path is absolute and clean.
	Path string
	// Into says that Path is a folder, even if Source is a file.
	Into   bool
	Source Path
}

// ImageLink is a symbolic link in an image.
type ImageLink struct {
	Path, Target string
	At           input.Position
}

var userAndGroup = regexp.MustCompile(`^[^\s:]+(:[^\s:]+)?$`)

func (l *loader) contents(node input.Node, entry imageEntry) Contents {
	contents := Contents{
		Files:      l.imageFiles(entry.Files),
		Links:      l.imageLinks(entry.Links),
		Command:    l.arguments(entry.Command, `"command"`),
		Cmd:        l.arguments(entry.Cmd, `"cmd"`),
		User:       l.optionalText(entry.User, `"user"`),
		WorkingDir: entry.WorkingDir,
		Env:        l.variables(entry.ContainerEnv, `"containerEnv"`),
	}
	if contents.User != "" && !userAndGroup.MatchString(contents.User) {
		l.failf(entry.User.Position(), `"user" must be a name or number, with an optional group as in 65532:65532, not %q`, contents.User)
	}
	if contents.WorkingDir != "" && !path.IsAbs(contents.WorkingDir) {
		l.failf(valueAt(node, "workingDir"), `"workingDir" must be an absolute path in the image, not %q`, contents.WorkingDir)
	}
	return contents
}

// arguments reads a list whose items may be empty, or spelt as numbers.
func (l *loader) arguments(node input.Node, subject string) []string {
	if node.IsNull() {
		return nil
	}
	if !node.IsList() {
		l.fail(node.Mismatch(subject, "a list with an item for each word"))
	}
	words := []string{}
	for _, item := range node.Items() {
		word, isText := item.Text()
		if !isText {
			l.fail(item.Mismatch("an item of "+subject, "text"))
		}
		words = append(words, word)
	}
	return words
}

// imagePath is a key that is a path in an image, and its value.
type imagePath struct {
	text
	node input.Node
}

// imagePaths returns the keys of a mapping that are paths in an image.
func (l *loader) imagePaths(node input.Node, subject, values string) []imagePath {
	if !node.IsMapping() && !node.IsNull() {
		l.fail(node.Mismatch(subject, "a mapping from paths in the image to "+values))
	}
	var paths []imagePath
	for key, value := range node.All() {
		name, _ := key.Text()
		if !path.IsAbs(name) {
			l.failf(key.Position(), "a key of %s must be an absolute path in the image, not %q", subject, name)
			continue
		}
		paths = append(paths, imagePath{text{name, key.Position()}, value})
	}
	return paths
}

func (l *loader) imageFiles(node input.Node) []ImageFile {
	var files []ImageFile
	for _, place := range l.imagePaths(node, `"files"`, "files or folders of the project") {
		sources := place.node
		if len(itemsOrSelf(sources)) == 0 {
			l.failf(place.at, "%s needs a file or folder of the project", place.value)
		}
		for _, source := range l.texts(sources, strconv.Quote(place.value)) {
			files = append(files, ImageFile{
				Path:   path.Clean(place.value),
				Into:   strings.HasSuffix(place.value, "/") || sources.IsList(),
				Source: Path{Name: l.absolute(source.value), At: source.at},
			})
		}
	}
	return files
}

func (l *loader) imageLinks(node input.Node) []ImageLink {
	var links []ImageLink
	for _, place := range l.imagePaths(node, `"links"`, "their targets") {
		target, _ := place.node.Text()
		link := ImageLink{Path: path.Clean(place.value), Target: target, At: place.at}
		if link.Target == "" {
			l.failf(place.at, "the link %s needs a target: a path in the image", place.value)
		}
		if link.Path == "/" {
			l.failf(place.at, "the image's root cannot be a link")
		}
		links = append(links, link)
	}
	return links
}
