package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/distribution/reference"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/seatrial/seatrial/internal/image"
)

// familiar returns a name as Docker shows it, without docker.io/library.
func familiar(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return name
	}
	return reference.FamiliarString(named)
}

func (c *client) tag(*pflag.FlagSet) action {
	return func(ctx context.Context, args []string) error {
		if err := checkTag(args[1]); err != nil {
			return fmt.Errorf("error parsing reference: %q is not a valid repository/tag: %w", args[1], err)
		}
		source, err := c.find(args[0])
		if err != nil {
			return err
		}
		return c.tags.Set(ctx, args[1], source.ID)
	}
}

func (c *client) pull(flags *pflag.FlagSet) action {
	quiet := flags.BoolP("quiet", "q", false, "print only the image's name")
	platforms := platformFlag(flags)
	ignoreSwitches(flags, "disable-content-trust")
	refuseSwitches(flags, "pull each tag by its name", "all-tags,a")
	return func(ctx context.Context, args []string) error {
		if err := c.usePlatform(*platforms); err != nil {
			return err
		}
		name, err := image.NormalizeName(args[0])
		if err != nil {
			return err
		}
		project, err := c.session.Config()
		if err != nil {
			return err
		}
		earlier, _ := c.tags.Resolve(name)
		id, err := c.store.Pull(ctx, image.Pull{Name: name, Mirrors: project.Mirrors})
		if err != nil {
			return fmt.Errorf("%s%w", daemonPrefix, err)
		}
		if err := c.tags.Set(ctx, name, id); err != nil {
			return err
		}
		if !*quiet {
			status := "Downloaded newer image"
			if id == earlier {
				status = "Image is up to date"
			}
			digest, _ := c.store.PulledDigest(name, id)
			c.printf("Digest: %s\nStatus: %s for %s\n", digest, status, familiar(name))
		}
		c.printf("%s\n", name)
		return nil
	}
}

func (c *client) save(flags *pflag.FlagSet) action {
	file := flags.StringP("output", "o", "", "a file to write, in place of the standard output")
	platforms := platformFlag(flags)
	return func(_ context.Context, args []string) error {
		if err := c.usePlatform(*platforms); err != nil {
			return err
		}
		var tags []image.Tag
		for _, arg := range args {
			found, err := c.findAllTags(arg)
			if err != nil {
				return err
			}
			tags = append(tags, found...)
		}
		return c.writeArchive(cmp.Or(*file, "-"), tags)
	}
}

// findAllTags takes a name without a tag for every tag of that repository.
func (c *client) findAllTags(nameOrID string) ([]image.Tag, error) {
	if named, err := reference.ParseNormalizedNamed(nameOrID); err == nil && reference.IsNameOnly(named) {
		tags := slices.DeleteFunc(c.tags.List(), func(tag image.Tag) bool { return repositoryOf(tag) != reference.FamiliarName(named) })
		slices.SortFunc(tags, func(a, b image.Tag) int { return cmp.Compare(a.Name, b.Name) })
		if len(tags) > 0 {
			return tags, nil
		}
	}
	tag, err := c.find(nameOrID)
	return []image.Tag{tag}, err
}

// writeArchive takes - for the standard output. A file appears whole or not at all, since make goes by its presence.
func (c *client) writeArchive(name string, tags []image.Tag) error {
	if name == "-" {
		if file, isFile := c.Out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
			return errors.New("an archive is not written to a terminal; name a file, or redirect the output")
		}
		return c.store.Save(c.Out, tags)
	}
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		// It is a pipe, a device or a link such as /dev/stdout, which a rename would replace.
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return fmt.Errorf("failed to save image: %w", err)
		}
		return errors.Join(c.store.Save(file, tags), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".partial-")
	if err != nil {
		return fmt.Errorf("failed to save image to %s: %w", name, err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(c.store.Save(file, tags), file.Close()); err != nil {
		return fmt.Errorf("failed to save image to %s: %w", name, err)
	}
	return os.Rename(file.Name(), name)
}

func (c *client) load(flags *pflag.FlagSet) action {
	input := flags.StringP("input", "i", "", "a file to read, in place of the standard input")
	platforms := platformFlag(flags)
	ignoreSwitches(flags, "quiet,q")
	return func(ctx context.Context, _ []string) error {
		if err := c.usePlatform(*platforms); err != nil {
			return err
		}
		file, cleanUp, err := c.seekable(*input)
		if err != nil {
			return err
		}
		defer cleanUp()
		loaded, err := c.store.ImportArchive(ctx, file)
		if err != nil {
			return fmt.Errorf("cannot load %s: %w", cmp.Or(*input, "the standard input"), err)
		}
		for _, one := range loaded {
			if err := c.tags.Set(ctx, one.Name, one.ID); err != nil {
				return err
			}
			if one.Name == "" {
				c.printf("Loaded image ID: %s\n", one.ID)
			} else {
				c.printf("Loaded image: %s\n", familiar(one.Name))
			}
		}
		return nil
	}
}

// seekable returns a file that can be read out of order: the named one, or a copy of a pipe or of the standard input.
func (c *client) seekable(name string) (file string, cleanUp func(), err error) {
	source := c.In
	if name != "" {
		if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() || info.IsDir() {
			return name, func() {}, err
		}
		pipe, err := os.Open(name)
		if err != nil {
			return "", nil, err
		}
		defer func() { _ = pipe.Close() }()
		source = pipe
	}
	if file, isFile := source.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return "", nil, errors.New("an archive is not read from a terminal; name a file with -i, or redirect the input")
	}
	spool, err := os.CreateTemp(c.session.Dir, "archive-")
	if err != nil {
		return "", nil, err
	}
	cleanUp = func() { _ = os.Remove(spool.Name()) }
	_, err = io.Copy(spool, source)
	if err := errors.Join(err, spool.Close()); err != nil {
		cleanUp()
		return "", nil, err
	}
	return spool.Name(), cleanUp, nil
}

func (c *client) remove(flags *pflag.FlagSet) action {
	force := flags.BoolP("force", "f", false, "remove all names of an id, and accept an image that is not there")
	ignoreSwitches(flags, "no-prune")
	return func(_ context.Context, args []string) error {
		var errs []error
		for _, arg := range args {
			tag, err := c.find(arg)
			switch {
			case err == nil:
				errs = append(errs, c.removeImage(tag, *force))
			case *force:
				_, _ = fmt.Fprintln(c.Err, err)
			default:
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	}
}

// removeImage removes one name, or all names of an id.
func (c *client) removeImage(found image.Tag, force bool) error {
	all := c.tagsOf(found.ID)
	chosen := all
	if found.Name != "" {
		chosen = []image.Tag{found}
	}
	if !force && slices.ContainsFunc(chosen, func(tag image.Tag) bool { return repositoryOf(tag) != repositoryOf(chosen[0]) }) {
		return fmt.Errorf("%sconflict: unable to delete %s (must be forced) - image is referenced in multiple repositories",
			daemonPrefix, shortID(found.ID))
	}
	for _, tag := range chosen {
		if err := c.tags.Remove(tag); err != nil {
			return err
		}
		if tag.Name != "" {
			c.printf("Untagged: %s\n", familiar(tag.Name))
		}
	}
	if len(chosen) == len(all) {
		c.printf("Deleted: %s\n", found.ID)
	}
	return nil
}

func (c *client) tagsOf(id string) []image.Tag {
	return slices.DeleteFunc(c.tags.List(), func(tag image.Tag) bool { return tag.ID != id })
}
