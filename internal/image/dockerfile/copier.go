package dockerfile

import (
	"io/fs"
	"path"
)

// copier puts the items of one COPY or ADD in their places.
type copier struct {
	*copyPlan
	*changes
}

func (c copier) copyItem(next item, isOneOfSeveral bool) error {
	_, existing := c.root.resolve(c.dest)
	into := c.into || c.parents || isOneOfSeveral || existing.isFolder()
	switch {
	case (c.parents || !next.isFolder()) && matches(c.excluded, next.name):
		return nil
	case !next.isFolder() && into:
		return c.put(path.Join(c.dest, next.name), c.adjusted(next.file, next))
	case !next.isFolder():
		return c.put(c.dest, c.adjusted(next.file, next))
	case c.parents && next.name != "":
		if err := c.put(path.Join(c.dest, next.name), c.adjusted(next.file, next)); err != nil {
			return err
		}
		return c.copyContents(next, next.name)
	}
	if _, err := c.makeFolder(c.dest); err != nil {
		return err
	}
	return c.copyContents(next, "")
}

// copyContents keeps hard links, by making one copy of each file.
func (c copier) copyContents(folder item, prefix string) error {
	copies := map[*file]*file{}
	return folder.walk(prefix, func(name string, found *file) error {
		// A folder that an archive only implies must not change the image's own, such as /tmp.
		if matches(c.excluded, name) || found.isImplied && folder.isUnpacked {
			return nil
		}
		if copies[found] == nil {
			copies[found] = c.adjusted(found, folder)
		}
		return c.put(path.Join(c.dest, name), copies[found])
	})
}

// adjusted returns a file with --chown and --chmod applied, and a folder without its contents.
func (c copier) adjusted(original *file, of item) *file {
	header := original.header
	if c.chown != "" {
		header.Uid, header.Gid = c.newFolder.Uid, c.newFolder.Gid
	}
	if c.chmod != nil && !original.isLink() && !of.isUnpacked {
		const kept = fs.ModeDir | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
		header.Mode = unixMode(c.chmod.Apply(header.FileInfo().Mode() & kept))
	}
	return &file{header: header, open: original.open}
}
