package dockerfile

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

// entry is a member of a tar archive, with its clean, absolute name.
type entry struct {
	name string
	*file
}

// treeOf returns the files of an image, for the caller to change. Only the layers' headers are read.
func (b *builder) treeOf(layers []v1.Hash) (*file, error) {
	root := newRoot()
	for _, layer := range layers {
		entries, err := b.entriesOf(layer)
		if err != nil {
			return nil, fmt.Errorf("reading the layer %s: %w", layer, err)
		}
		// Whiteouts go first, since they hide only the files of lower layers.
		for _, member := range entries {
			root.hide(member.name)
		}
		for _, member := range entries {
			root.extract(member)
		}
	}
	return root, nil
}

func (f *file) hide(name string) {
	hidden, isWhiteout := strings.CutPrefix(path.Base(name), whiteoutPrefix)
	if !isWhiteout {
		return
	}
	_, folder := f.resolve(path.Dir(name))
	if path.Base(name) == opaqueWhiteout {
		clear(folder.entries())
	}
	delete(folder.entries(), hidden)
}

func (f *file) extract(member entry) {
	if member.name == "/" {
		return
	}
	parent, base := path.Split(f.resolveParent(member.name))
	folder := f
	for element := range strings.FieldsFuncSeq(parent, func(r rune) bool { return r == '/' }) {
		if !folder.children[element].isFolder() {
			folder.children[element] = newRoot()
			folder.children[element].isImplied = true
		}
		folder = folder.children[element]
	}
	switch existing := folder.children[base]; {
	case strings.HasPrefix(base, whiteoutPrefix):
	case member.isFolder() && existing.isFolder():
		existing.header, existing.isImplied = member.header, false
	case member.isFolder():
		folder.children[base] = newFolder(member.header)
	case member.header.Typeflag == tar.TypeLink:
		if target := f.at(f.resolveParent(path.Join("/", member.header.Linkname))); target != nil && !target.isFolder() {
			folder.children[base] = target
		}
	default:
		folder.children[base] = member.file
	}
}

// entriesOf lists an uncompressed archive in the store.
func (b *builder) entriesOf(blob v1.Hash) ([]entry, error) {
	if entries, isListed := b.listed[blob]; isListed {
		return entries, nil
	}
	archive, err := os.Open(b.store.Path(blob))
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	var entries []entry
	members := tar.NewReader(archive)
	for index := 0; ; index++ {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			b.listed[blob] = entries
			return entries, nil
		}
		if err != nil {
			return nil, err
		}
		offset, err := archive.Seek(0, io.SeekCurrent)
		if err != nil {
			return nil, err
		}
		if header.Typeflag != tar.TypeXGlobalHeader {
			entries = append(entries, entry{path.Join("/", header.Name), memberFile(archive.Name(), header, index, offset)})
		}
	}
}

// memberFile describes the member of an archive whose data starts at offset.
func memberFile(archive string, header *tar.Header, index int, offset int64) *file {
	member := &file{header: tar.Header{
		Typeflag: header.Typeflag, Linkname: header.Linkname, Size: header.Size, Mode: header.Mode & 0o7777,
		Uid: header.Uid, Gid: header.Gid, ModTime: header.ModTime, Devmajor: header.Devmajor, Devminor: header.Devminor,
	}}
	isSparse := header.Typeflag == tar.TypeGNUSparse
	for key, value := range header.PAXRecords {
		isSparse = isSparse || strings.HasPrefix(key, "GNU.sparse.")
		if strings.HasPrefix(key, "SCHILY.xattr.") {
			member.header.PAXRecords = with(member.header.PAXRecords, key, value)
		}
	}
	switch {
	case isSparse:
		member.header.Typeflag = tar.TypeReg
		member.open = func() (io.ReadCloser, error) { return openMember(archive, index) }
	case member.isRegular():
		member.open = func() (io.ReadCloser, error) { return openSection(archive, offset, member.header.Size) }
	}
	return member
}

type readCloser struct {
	io.Reader
	io.Closer
}

func openSection(name string, offset, size int64) (io.ReadCloser, error) {
	opened, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return readCloser{io.NewSectionReader(opened, offset, size), opened}, nil
}

// openMember is for a sparse file, whose holes only the tar reader can fill in.
func openMember(archive string, index int) (io.ReadCloser, error) {
	opened, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	members := tar.NewReader(opened)
	for range index + 1 {
		if _, err := members.Next(); err != nil {
			return nil, errors.Join(err, opened.Close())
		}
	}
	return readCloser{members, opened}, nil
}

// with sets a key in a map that may be nil.
func with[V any](values map[string]V, key string, value V) map[string]V {
	if values == nil {
		values = map[string]V{}
	}
	values[key] = value
	return values
}
