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

// mostLinks is Linux's own limit on the links in one path.
const mostLinks = 40

// tree has the folders and symbolic links of an image, by absolute path. A link
// has its target, and a folder "".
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
	for entries := tar.NewReader(layer); ; {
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

// apply takes a layer's whiteouts first, since they hide only what is beneath it.
func (t tree) apply(layer []*tar.Header) {
	for _, header := range layer {
		dir, name := path.Split(t.place(path.Join("/", header.Name)))
		if name == ".wh..wh..opq" {
			t.empty(dir)
		} else if hidden, isWhiteout := strings.CutPrefix(name, ".wh."); isWhiteout {
			t.remove(dir + hidden)
		}
	}
	for _, header := range layer {
		t.add(t.place(path.Join("/", header.Name)), header)
	}
}

// add takes a name that place has returned.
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
		t.empty(name + "/")
	}
	delete(t, name)
}

// empty takes a folder's name with a slash at its end.
func (t tree) empty(dir string) {
	maps.DeleteFunc(t, func(name, _ string) bool { return name != "/" && strings.HasPrefix(name, dir) })
}

func (t tree) isFolder(name string) bool {
	target, exists := t[name]
	return exists && target == ""
}

// place follows the links among a path's folders, but not one that the path itself is.
func (t tree) place(name string) string {
	return path.Join(t.resolve(path.Dir(name)), path.Base(name))
}

// resolve follows all of a path's links, as a container would.
func (t tree) resolve(name string) string {
	resolved, rest := "/", strings.Split(name, "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		target := t[next]
		if target == "" || followed == mostLinks {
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
