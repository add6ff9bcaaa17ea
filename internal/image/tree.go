package image

import (
	"archive/tar"
	"errors"
	"io"
	"maps"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// maxLinks is Linux's own limit on the links in one path.
const maxLinks = 40

// tree has the folders and symbolic links of an image, by absolute path. The value
// is a link's target, or "" for a folder.
type tree map[string]string

// treeOf reads only the layers' headers.
func (s *Store) treeOf(file *v1.ConfigFile) (tree, error) {
	found := tree{"/": ""}
	for _, id := range file.RootFS.DiffIDs {
		headers, err := s.headersOf(id)
		if err != nil {
			return nil, err
		}
		found.apply(headers)
	}
	return found, nil
}

func (s *Store) headersOf(id v1.Hash) ([]*tar.Header, error) {
	layer, err := s.open(id.String())
	if err != nil {
		return nil, err
	}
	defer func() { _ = layer.Close() }()
	var headers []*tar.Header
	entries := tar.NewReader(layer)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return headers, nil
		}
		if err != nil {
			return nil, err
		}
		headers = append(headers, header)
	}
}

// apply adds a layer. Its whiteouts go first, since they hide only the files of lower layers.
func (t tree) apply(layer []*tar.Header) {
	for _, header := range layer {
		dir, name := path.Split(t.resolveParent(path.Join("/", header.Name)))
		if name == ".wh..wh..opq" {
			t.removeContents(dir)
		} else if hidden, isWhiteout := strings.CutPrefix(name, ".wh."); isWhiteout {
			t.remove(dir + hidden)
		}
	}
	for _, header := range layer {
		t.add(t.resolveParent(path.Join("/", header.Name)), header)
	}
}

// add takes a name that resolveParent has returned.
func (t tree) add(name string, header *tar.Header) {
	if name == "/" {
		return
	}
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		t[dir] = ""
	}
	if header.Typeflag == tar.TypeDir {
		t[name] = ""
		return
	}
	t.remove(name)
	if header.Typeflag == tar.TypeSymlink {
		t[name] = header.Linkname
	}
}

func (t tree) remove(name string) {
	if t.isFolder(name) {
		t.removeContents(name + "/")
	}
	delete(t, name)
}

// removeContents takes a folder's name with a slash at its end.
func (t tree) removeContents(dir string) {
	maps.DeleteFunc(t, func(name, _ string) bool { return name != "/" && strings.HasPrefix(name, dir) })
}

func (t tree) isFolder(name string) bool {
	target, exists := t[name]
	return exists && target == ""
}

// resolveParent follows the links in a path's folder, but not in its last element.
func (t tree) resolveParent(name string) string {
	return path.Join(t.resolve(path.Dir(name)), path.Base(name))
}

// resolve follows all of a path's links, as a container would.
func (t tree) resolve(name string) string {
	resolved, rest := "/", strings.Split(name, "/")
	followed := 0
	for len(rest) > 0 {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		target := t[next]
		if target == "" || followed == maxLinks {
			resolved = next
			continue
		}
		followed++
		rest = append(strings.Split(target, "/"), rest...)
		if path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}
