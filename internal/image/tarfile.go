package image

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// openArchive gives access by name to the files in a tar file, which may be
// compressed, or in a folder that one was unpacked into.
func (s *Store) openArchive(ctx context.Context, name string) (open opener, done func(), err error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return func(inner string) (io.ReadCloser, error) { return os.OpenInRoot(name, inner) }, func() {}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	start := make([]byte, 4)
	if _, _ = file.ReadAt(start, 0); compression(start) != "" {
		file, err = s.expand(ctx, file)
	}
	if err == nil {
		open, err = indexTar(file)
	}
	if err != nil {
		_ = file.Close()
		if err = s.explainDisk(err); !errors.Is(err, errDiskFull) {
			err = fmt.Errorf("the archive is corrupt, cut short, or not a tar file: %w", err)
		}
		return nil, nil, err
	}
	return open, func() { _ = file.Close() }, nil
}

// expand swaps a compressed file for a plain one that has no name.
func (s *Store) expand(ctx context.Context, compressed *os.File) (*os.File, error) {
	defer func() { _ = compressed.Close() }()
	plain, err := os.CreateTemp(s.dir, "partial-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Remove(plain.Name()), decompress(ctx, plain, compressed)); err != nil {
		return plain, err
	}
	_, err = plain.Seek(0, io.SeekStart)
	return plain, err
}

func indexTar(file *os.File) (opener, error) {
	type extent struct{ offset, size int64 }
	files, links := map[string]extent{}, map[string]string{}
	for entries := tar.NewReader(file); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		switch name := path.Join("/", header.Name); header.Typeflag {
		case tar.TypeSymlink: // as `docker save` writes for a layer that repeats
			links[name] = path.Join(path.Dir(name), header.Linkname)
		case tar.TypeLink:
			links[name] = path.Join("/", header.Linkname)
		case tar.TypeReg:
			offset, err := file.Seek(0, io.SeekCurrent)
			if err != nil {
				return nil, err
			}
			files[name] = extent{offset, header.Size}
		}
	}
	return func(name string) (io.ReadCloser, error) {
		inner := path.Join("/", name)
		if target, isLink := links[inner]; isLink {
			inner = target
		}
		found, exists := files[inner]
		if !exists {
			return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		}
		return io.NopCloser(io.NewSectionReader(file, found.offset, found.size)), nil
	}, nil
}
