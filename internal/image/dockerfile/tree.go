package dockerfile

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// maxLinks is Linux's own limit on the links in one path.
const maxLinks = 40

// file is a node in the tree of an image or of the context. Hard links share one. Paths are
// resolved in the tree and never by the host, so no symbolic link leads out of it.
type file struct {
	// header has no name.
	header tar.Header
	// open is set for a regular file.
	open func() (io.ReadCloser, error)

	children map[string]*file
	// isImplied marks a folder that has no entry of its own in an archive.
	isImplied bool
	// list, if set, reads the children when they are first needed.
	list    func() (map[string]*file, error)
	listErr error
}

func newFolder(header tar.Header) *file {
	header.Typeflag = tar.TypeDir
	return &file{header: header, children: map[string]*file{}}
}

func newRoot() *file { return newFolder(tar.Header{Mode: 0o755}) }

func textFile(text string, mode int64, modified time.Time) *file {
	return &file{
		header: tar.Header{Typeflag: tar.TypeReg, Mode: mode, Size: int64(len(text)), ModTime: modified},
		open:   func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil },
	}
}

func (f *file) isFolder() bool  { return f != nil && f.header.Typeflag == tar.TypeDir }
func (f *file) isLink() bool    { return f != nil && f.header.Typeflag == tar.TypeSymlink }
func (f *file) isRegular() bool { return f != nil && f.header.Typeflag == tar.TypeReg }

func (f *file) entries() map[string]*file {
	if f == nil {
		return nil
	}
	if f.list != nil {
		f.children, f.listErr = f.list()
		f.list = nil
	}
	return f.children
}

func (f *file) names() []string { return slices.Sorted(maps.Keys(f.entries())) }

// at returns what is at a clean path, or nil. It follows no links.
func (f *file) at(name string) *file {
	for element := range strings.SplitSeq(name, "/") {
		if element != "" {
			f = f.entries()[element]
		}
	}
	return f
}

// resolve follows the links in a clean, absolute path, as a container would. The file is nil if
// there is none, and is a link only if the links form a loop.
func (f *file) resolve(name string) (string, *file) {
	if found := f.at(name); found != nil && !found.isLink() {
		return name, found
	}
	resolved, rest := "/", strings.Split(name, "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		found := f.at(next)
		if !found.isLink() || followed == maxLinks {
			resolved = next
			continue
		}
		followed++
		rest = append(strings.Split(found.header.Linkname, "/"), rest...)
		if path.IsAbs(found.header.Linkname) {
			resolved = "/"
		}
	}
	return resolved, f.at(resolved)
}

// resolveParent follows the links in a path's folder, but not in its last element.
func (f *file) resolveParent(name string) string {
	parent, _ := f.resolve(path.Dir(name))
	return path.Join(parent, path.Base(name))
}

// walk visits all that is beneath a folder, in order, with its path after prefix.
func (f *file) walk(prefix string, visit func(name string, found *file) error) error {
	for _, name := range f.names() {
		child, inner := f.children[name], path.Join(prefix, name)
		if err := visit(inner, child); err != nil {
			return err
		}
		if err := child.walk(inner, visit); err != nil {
			return err
		}
	}
	return f.listErr
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// glob returns the paths that match a clean, absolute pattern, in order.
func (f *file) glob(pattern string) ([]string, error) {
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("%q is not a valid pattern", strings.TrimPrefix(pattern, "/"))
	}
	matches := []string{"/"}
	for element := range strings.SplitSeq(pattern[1:], "/") {
		var deeper []string
		for _, match := range matches {
			_, folder := f.resolve(match)
			for _, name := range folder.names() {
				if matched, _ := path.Match(element, name); matched {
					deeper = append(deeper, path.Join(match, name))
				}
			}
		}
		matches = deeper
	}
	return matches, nil
}

// openPath opens a regular file, through any links.
func (f *file) openPath(name string) (io.ReadCloser, error) {
	_, found := f.resolve(name)
	if !found.isRegular() {
		return nil, fs.ErrNotExist
	}
	return found.open()
}
