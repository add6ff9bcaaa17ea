package image

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/config"
)

func (s *Store) buildDir(ctx context.Context, spec config.Image) (result, error) {
	settings := v1.Config{}
	if spec.Path != "" {
		settings.Entrypoint = []string{spec.Path}
	}
	return s.putImage(s.scratch(settings), folderLayer(ctx, spec.Dir))
}

// folderLayer leaves out owners and times, so that a copy gives the same layer.
func folderLayer(ctx context.Context, dir string) content {
	return func(w io.Writer) error {
		archive := tar.NewWriter(w)
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || name == ".":
				return err
			case ctx.Err() != nil:
				return context.Cause(ctx)
			}
			return addEntry(archive, name, filepath.Join(dir, name), entry)
		})
		if err != nil {
			return err
		}
		return archive.Close()
	}
}

func addEntry(archive *tar.Writer, name, path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	mode := unixMode(info.Mode())
	switch entry.Type() {
	case fs.ModeDir:
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: mode})
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777})
	case 0:
		return addFile(archive, name, path, mode)
	}
	return nil // Devices, sockets and pipes are left out.
}

func addFile(archive *tar.Writer, name, path string, mode int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode, Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

func unixMode(mode fs.FileMode) int64 {
	bits := int64(mode.Perm())
	for flag, bit := range map[fs.FileMode]int64{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return bits
}
