package image

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// filesLayer puts files on an image as a Dockerfile's COPY does, and then the links.
func filesLayer(ctx context.Context, beneath tree, contents config.Contents) content {
	return func(w io.Writer) error {
		layer := copier{archive: tar.NewWriter(w), tree: maps.Clone(beneath)}
		for _, file := range contents.Files {
			if err := layer.copy(ctx, file); err != nil {
				return err
			}
		}
		for _, link := range contents.Links {
			name := layer.tree.resolveParent(link.Path)
			if layer.tree.isFolder(name) {
				return input.Errorf(link.At, "%s is a folder in the image; give the link's own path, such as %s",
					link.Path, path.Join(link.Path, path.Base(link.Target)))
			}
			if err := layer.write(name, &tar.Header{Typeflag: tar.TypeSymlink, Linkname: link.Target, Mode: 0o777}); err != nil {
				return err
			}
		}
		return layer.archive.Close()
	}
}

// copier writes a layer, and tracks the folders and links that the image has so far.
type copier struct {
	archive *tar.Writer
	tree    tree
}

func (c copier) copy(ctx context.Context, file config.ImageFile) error {
	source := file.Source.Name
	info, err := os.Stat(source)
	if err != nil {
		return unreadable(file, source, err)
	}
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return input.Errorf(file.Source.At, "%s is neither a file nor a folder", input.Display(source))
		}
		name := file.Path
		if file.Into || c.tree.isFolder(c.tree.resolve(name)) {
			name = path.Join(name, filepath.Base(source))
		}
		return c.copyEntry(file, name, source, info)
	}
	return fs.WalkDir(os.DirFS(source), ".", func(inner string, entry fs.DirEntry, err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		from := filepath.Join(source, inner)
		if err != nil {
			return unreadable(file, from, err)
		}
		info, err := entry.Info()
		if err != nil {
			return unreadable(file, from, err)
		}
		return c.copyEntry(file, path.Join(file.Path, inner), from, info)
	})
}

func (c copier) copyEntry(file config.ImageFile, name, from string, info fs.FileInfo) error {
	mode := unixMode(info.Mode())
	if info.IsDir() {
		// A folder that the image has keeps its mode and owner, and a link to one stays.
		name = c.tree.resolve(name)
		if c.tree.isFolder(name) {
			return nil
		}
		return c.write(name, &tar.Header{Typeflag: tar.TypeDir, Mode: mode})
	}
	name = c.tree.resolveParent(name)
	if c.tree.isFolder(name) {
		return input.Errorf(file.Source.At, "cannot put %s at %s, which is a folder in the image", input.Display(from), name)
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return unreadable(file, from, err)
		}
		return c.write(name, &tar.Header{Typeflag: tar.TypeSymlink, Linkname: target, Mode: 0o777})
	case 0:
		c.tree.add(name, &tar.Header{Typeflag: tar.TypeReg})
		err := addFile(c.archive, strings.TrimPrefix(name, "/"), from, mode)
		if os.IsPermission(err) {
			return unreadable(file, from, err)
		}
		if err != nil {
			return fmt.Errorf("copying %s: %w", input.Display(from), err)
		}
	}
	return nil // Devices, sockets and pipes are left out.
}

func (c copier) write(name string, header *tar.Header) error {
	c.tree.add(name, header)
	header.Name = strings.TrimPrefix(name, "/")
	return c.archive.WriteHeader(header)
}

func unreadable(file config.ImageFile, name string, err error) error {
	return input.Errorf(file.Source.At, "cannot read %s: %v", input.Display(name), input.Cause(err))
}
