package dockerfile

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// changes puts files into an image's tree, and writes them as a layer.
type changes struct {
	root    *file
	changed map[string]bool
	// newFolder describes the folders that are made on the way to a file.
	newFolder tar.Header
}

func (b *builder) changesTo(root *file) *changes {
	return &changes{root: root, changed: map[string]bool{}, newFolder: tar.Header{Mode: 0o755, ModTime: b.started}}
}

// mark also marks the folders above name, since a layer that left them out would reset their owners and modes.
func (c *changes) mark(name string) {
	for ; name != "/"; name = path.Dir(name) {
		c.changed[name] = true
	}
}

// makeFolder returns the resolved path of a folder, which it makes if need be.
func (c *changes) makeFolder(name string) (string, error) {
	resolved, found := c.root.resolve(name)
	if found.isFolder() {
		return resolved, nil
	}
	folder, at := c.root, "/"
	for element := range strings.SplitSeq(resolved[1:], "/") {
		at = path.Join(at, element)
		if folder.children[element] == nil {
			folder.children[element] = newFolder(c.newFolder)
			c.mark(at)
		}
		if folder = folder.children[element]; !folder.isFolder() {
			return "", mistakef("%s is in the image, and is not a folder", at)
		}
	}
	return resolved, nil
}

// put adds a file, or a folder without its contents.
func (c *changes) put(name string, added *file) error {
	if added.isFolder() {
		return c.putFolder(name, added.header)
	}
	parent, err := c.makeFolder(path.Dir(name))
	if err != nil {
		return err
	}
	name = path.Join(parent, path.Base(name))
	if c.root.at(name).isFolder() {
		return mistakef("cannot put a file at %s, which is a folder in the image", name)
	}
	c.root.at(parent).children[path.Base(name)] = added
	c.mark(name)
	return nil
}

// putFolder leaves a link to a folder as it is, such as /bin in most distributions.
func (c *changes) putFolder(name string, header tar.Header) error {
	isLink := c.root.at(c.root.resolveParent(name)).isLink()
	name, err := c.makeFolder(name)
	if err != nil || isLink {
		return err
	}
	c.root.at(name).header = header
	c.mark(name)
	return nil
}

// storeChanges returns the changes as a layer. Files keep their times, which Python and make go by, but
// times are no part of the cache's key: a file that was only touched changes nothing.
func (b *builder) storeChanges(ctx context.Context, c *changes) (layer v1.Hash, cached bool, err error) {
	sum := sha256.New()
	if err := c.write(ctx, io.Discard, sum); err != nil {
		return v1.Hash{}, false, err
	}
	key := fmt.Sprintf("files %x", sum.Sum(nil))
	layer, cached, err = b.store.Step(ctx, key, b.NoCache, func(w io.Writer) error {
		again := sha256.New()
		if err := c.write(ctx, w, again); err != nil {
			return err
		}
		if !slices.Equal(again.Sum(nil), sum.Sum(nil)) {
			return errChanged
		}
		return nil
	})
	if errors.Is(err, errChanged) {
		// A file, such as a log, is being written. What it holds now must not be cached under the earlier key.
		return b.store.Step(ctx, "changing files", true, func(w io.Writer) error { return c.write(ctx, w, io.Discard) })
	}
	return layer, cached, err
}

var errChanged = errors.New("a file changed while it was being copied")

// write writes the layer, and to fingerprint the same without times.
func (c *changes) write(ctx context.Context, layer, fingerprint io.Writer) error {
	archive := tar.NewWriter(layer)
	firstNames := map[*file]string{}
	for _, name := range slices.Sorted(maps.Keys(c.changed)) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		member := c.root.at(name)
		header := member.header
		header.Name, header.ModTime = name[1:], header.ModTime.Truncate(time.Second)
		if member.isFolder() {
			header.Name += "/"
		}
		if first, isLinked := firstNames[member]; isLinked && member.isRegular() {
			header.Typeflag, header.Linkname, header.Size = tar.TypeLink, first, 0
		} else {
			firstNames[member] = header.Name
		}
		if err := writeMember(archive, fingerprint, header, member); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeMember(archive *tar.Writer, fingerprint io.Writer, header tar.Header, member *file) error {
	if header.Typeflag != tar.TypeReg {
		return writeHeader(archive, fingerprint, header)
	}
	data, err := member.open()
	if err != nil {
		return err
	}
	defer func() { _ = data.Close() }()
	// A file of the context may have been written since it was listed.
	if onDisk, isOnDisk := data.(*os.File); isOnDisk {
		info, err := onDisk.Stat()
		if err != nil {
			return err
		}
		header.Size = info.Size()
	}
	if err := writeHeader(archive, fingerprint, header); err != nil {
		return err
	}
	_, err = io.CopyN(io.MultiWriter(archive, fingerprint), data, header.Size)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the source of /%s shrank while it was being copied; build again", header.Name)
	}
	return err
}

func writeHeader(archive *tar.Writer, fingerprint io.Writer, header tar.Header) error {
	if err := archive.WriteHeader(&header); err != nil {
		return fmt.Errorf("writing /%s: %w", header.Name, err)
	}
	_, err := fmt.Fprintf(fingerprint, "%c %q %q %d %o %d:%d %d:%d %q\n", header.Typeflag, header.Name, header.Linkname,
		header.Size, header.Mode, header.Uid, header.Gid, header.Devmajor, header.Devminor, header.PAXRecords)
	return err
}
