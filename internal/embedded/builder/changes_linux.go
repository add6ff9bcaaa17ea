package builder

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/unpack"
)

// opaqueAttribute marks a folder that hides what lower layers have in it.
const opaqueAttribute = "user.overlay.opaque"

// changes turns overlayfs' upper folder into a layer of an image.
type changes struct {
	upper string
	lower []string
	// owners has those of the image's files whose owners the disk cannot show.
	owners map[string]owner
	// creator owns the new files. It is nil if the disk shows their owners.
	creator *owner

	archive *tar.Writer
	buffer  []byte
	// linked has the first name of each file that has several, by inode.
	linked map[uint64]string
}

func (c *changes) write(to io.Writer) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	c.archive, c.buffer, c.linked = tar.NewWriter(buffered), make([]byte, 64<<10), map[uint64]string{}
	if err := c.addFolder(""); err != nil {
		return fmt.Errorf("saving the command's changes: %w", err)
	}
	if err := c.archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// addFolder does not use io/fs, which refuses names that are not UTF-8.
func (c *changes) addFolder(dir string) error {
	entries, err := os.ReadDir(path.Join(c.upper, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if err := c.add(name); err != nil {
			return fmt.Errorf("/%s: %w", name, err)
		}
		if entry.IsDir() {
			if err := c.addFolder(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *changes) add(name string) error {
	if strings.HasPrefix(path.Base(name), unpack.WhiteoutPrefix) {
		return fmt.Errorf("in an image, a name that starts with %s marks a deleted file; remove or rename it", unpack.WhiteoutPrefix)
	}
	file := path.Join(c.upper, name)
	var stat unix.Stat_t
	if err := unix.Lstat(file, &stat); err != nil {
		return err
	}
	kind := stat.Mode & unix.S_IFMT
	switch kind {
	case unix.S_IFCHR:
		// A user namespace cannot make devices, so this is overlayfs' mark for a deleted file.
		return c.addMark(path.Dir(name), unpack.WhiteoutPrefix+path.Base(name))
	case unix.S_IFSOCK:
		return nil
	}
	header, err := c.header(name, stat)
	if err != nil {
		return err
	}
	if err := c.archive.WriteHeader(header); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeReg {
		return c.addContent(file)
	}
	// overlayfs also marks many folders that are simply new.
	if kind == unix.S_IFDIR && isOpaque(file) && c.inImage(name) {
		return c.addMark(name, unpack.OpaqueWhiteout)
	}
	return nil
}

func (c *changes) header(name string, stat unix.Stat_t) (header *tar.Header, err error) {
	file := path.Join(c.upper, name)
	owner := c.ownerOf(name, stat)
	header = &tar.Header{Name: name, Mode: int64(stat.Mode & 0o7777), Uid: owner.uid, Gid: owner.gid, ModTime: time.Unix(stat.Mtim.Sec, 0)}
	kind := stat.Mode & unix.S_IFMT
	if kind != unix.S_IFDIR && stat.Nlink > 1 {
		if first, seen := c.linked[stat.Ino]; seen {
			header.Typeflag, header.Linkname = tar.TypeLink, first
			return header, nil
		}
		c.linked[stat.Ino] = name
	}
	switch kind {
	case unix.S_IFDIR:
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
	case unix.S_IFIFO:
		header.Typeflag = tar.TypeFifo
	case unix.S_IFLNK:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(file)
		return header, err
	default:
		header.Typeflag, header.Size = tar.TypeReg, stat.Size
	}
	header.PAXRecords, err = unpack.AttributeRecords(file)
	return header, err
}

func (c *changes) ownerOf(name string, stat unix.Stat_t) owner {
	onDisk := owner{uid: int(stat.Uid), gid: int(stat.Gid)}
	original, unmapped := c.owners["/"+name]
	switch {
	case onDisk != owner{}:
		return onDisk
	case unmapped && c.inImage(name):
		return original
	case c.creator != nil && !c.inImage(name):
		return *c.creator
	}
	return onDisk
}

// inImage reports whether a lower layer has something of that name.
func (c *changes) inImage(name string) bool {
	for _, dir := range c.lower {
		if info, err := os.Lstat(path.Join(dir, name)); err == nil {
			return info.Mode()&fs.ModeCharDevice == 0
		}
	}
	return false
}

func (c *changes) addMark(dir, name string) error {
	return c.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: path.Join(dir, name), ModTime: time.Unix(0, 0)})
}

func (c *changes) addContent(file string) error {
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	// The struct hides the file's WriteTo, which would allocate a buffer for each file.
	_, err = io.CopyBuffer(c.archive, struct{ io.Reader }{content}, c.buffer)
	return err
}

func isOpaque(dir string) bool {
	value := make([]byte, 1)
	_, err := unix.Lgetxattr(dir, opaqueAttribute, value)
	return err == nil && value[0] == 'y'
}
