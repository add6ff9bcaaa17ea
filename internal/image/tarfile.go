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

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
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
	plain, err := s.uncompressed(ctx, file)
	if err != nil {
		return nil, nil, s.explainBadTar(err)
	}
	open, err = indexTar(plain)
	if err != nil {
		_ = plain.Close()
		return nil, nil, s.explainBadTar(err)
	}
	return open, func() { _ = plain.Close() }, nil
}

func (s *Store) explainBadTar(err error) error {
	if atomicfile.IsFullDisk(err) {
		return s.explainDisk(err)
	}
	return fmt.Errorf("the archive is corrupt, cut short, or not a tar file: %w", err)
}

// uncompressed returns file itself if it is not compressed. Otherwise it closes file, and
// returns a decompressed copy that disappears when it is closed.
func (s *Store) uncompressed(ctx context.Context, file *os.File) (*os.File, error) {
	start := make([]byte, 4)
	_, _ = file.ReadAt(start, 0) // indexTar reports a file that cannot be read.
	if compression(start) == "" {
		return file, nil
	}
	defer func() { _ = file.Close() }()
	plain, err := os.CreateTemp(s.dir, partialPrefix)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(plain.Name()) // If this fails, RemoveAbandoned does it later.
	if err := decompress(ctx, plain, file); err != nil {
		_ = plain.Close()
		return nil, err
	}
	if _, err := plain.Seek(0, io.SeekStart); err != nil {
		_ = plain.Close()
		return nil, err
	}
	return plain, nil
}

func indexTar(file *os.File) (opener, error) {
	type extent struct{ offset, size int64 }
	files, links := map[string]extent{}, map[string]string{}
	entries := tar.NewReader(file)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		name := path.Join("/", header.Name)
		switch header.Typeflag {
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
