package dockerfile

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/seatrial/seatrial/internal/project/input"
)

// buildContext is the folder that COPY reads, less what its ignore file excludes.
type buildContext struct {
	dir        *os.Root
	root       *file
	ignoreFile string
	ignored    *patternmatcher.PatternMatcher
	// cache is left out too. In a project's folder, as CI often has it, each build would copy all earlier ones.
	cache fs.FileInfo
}

func openContext(dir, dockerfile, cache string) (*buildContext, error) {
	c := &buildContext{}
	c.cache, _ = os.Stat(cache)
	if err := c.readIgnoreFile(dockerfile+".dockerignore", filepath.Join(dir, ".dockerignore")); err != nil {
		return nil, err
	}
	var err error
	if c.dir, err = os.OpenRoot(dir); err != nil {
		return nil, input.Errorf(input.Position{File: dir}, "cannot read the build context: %v", input.Cause(err))
	}
	c.forget()
	return c, nil
}

// forget makes the folder be read anew.
func (c *buildContext) forget() {
	c.root = newRoot()
	c.root.list = func() (map[string]*file, error) { return c.list(".") }
}

// readIgnoreFile reads the first candidate that exists.
func (c *buildContext) readIgnoreFile(candidates ...string) error {
	for _, name := range candidates {
		data, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		at := input.Position{File: name}
		if err != nil {
			return input.Errorf(at, "cannot be read: %v", input.Cause(err))
		}
		patterns, err := ignorefile.ReadAll(bytes.NewReader(data))
		if err != nil {
			return input.Errorf(at, "cannot be read: %v", err)
		}
		if c.ignored, err = newMatcher(patterns); err != nil {
			return input.Errorf(at, "%v", err)
		}
		c.ignoreFile = name
		return nil
	}
	return nil
}

// newMatcher compiles the patterns at once, so that matching cannot fail.
func newMatcher(patterns []string) (*patternmatcher.PatternMatcher, error) {
	for _, pattern := range patterns {
		one, err := patternmatcher.New([]string{strings.TrimPrefix(pattern, "!")})
		if err != nil || pattern == "!" {
			return nil, fmt.Errorf("%q is not a valid pattern", pattern)
		}
		if _, err := one.MatchesOrParentMatches("name"); err != nil {
			return nil, fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	return patternmatcher.New(patterns)
}

func matches(patterns *patternmatcher.PatternMatcher, name string) bool {
	if patterns == nil {
		return false
	}
	matched, _ := patterns.MatchesOrParentMatches(name) // checked by newMatcher
	return matched
}

func (c *buildContext) list(dir string) (map[string]*file, error) {
	found, err := fs.ReadDir(c.dir.FS(), dir)
	if err != nil {
		return nil, c.unreadable(dir, err)
	}
	children := map[string]*file{}
	for _, child := range found {
		name := path.Join(dir, child.Name())
		isIgnored := matches(c.ignored, name)
		if isIgnored && (!child.IsDir() || !c.mayHaveExceptions(name)) {
			continue
		}
		described, err := c.describe(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was removed just now.
		}
		if err != nil {
			return nil, c.unreadable(name, err)
		}
		// An ignored folder is there only for the exceptions in it.
		if described != nil && (!isIgnored || len(described.entries()) > 0) {
			children[child.Name()] = described
		}
	}
	return children, nil
}

// mayHaveExceptions spares reading an ignored folder, such as node_modules, in which no "!" pattern can match.
func (c *buildContext) mayHaveExceptions(dir string) bool {
	return slices.ContainsFunc(c.ignored.Patterns(), func(pattern *patternmatcher.Pattern) bool {
		literal := pattern.String()
		if end := strings.IndexAny(literal, `*?[\`); end >= 0 {
			literal = literal[:end]
		}
		return pattern.Exclusion() && (strings.HasPrefix(literal, dir+"/") || strings.HasPrefix(dir, literal))
	})
}

// describe returns nil for the cache, and for a device, socket or pipe. Root owns all of the context.
func (c *buildContext) describe(name string) (*file, error) {
	info, err := c.dir.Lstat(name)
	if err != nil || os.SameFile(info, c.cache) {
		return nil, err
	}
	described := &file{header: tar.Header{Mode: unixMode(info.Mode()), ModTime: info.ModTime()}}
	switch info.Mode().Type() {
	case fs.ModeDir:
		described.header.Typeflag = tar.TypeDir
		described.list = func() (map[string]*file, error) { return c.list(name) }
	case fs.ModeSymlink:
		described.header.Typeflag, described.header.Mode = tar.TypeSymlink, 0o777
		described.header.Linkname, err = c.dir.Readlink(name)
	case 0:
		described.header.Typeflag, described.header.Size = tar.TypeReg, info.Size()
		described.open = func() (io.ReadCloser, error) {
			opened, err := c.dir.Open(name)
			if err != nil {
				return nil, c.unreadable(name, err)
			}
			return opened, nil
		}
	default:
		described = nil
	}
	return described, err
}

func (c *buildContext) unreadable(name string, err error) error {
	return mistakef("cannot read %s: %v; make it readable, or list it in .dockerignore",
		input.Display(filepath.Join(c.dir.Name(), name)), input.Cause(err))
}

// missing explains why the tree has nothing at a clean, absolute path.
func (c *buildContext) missing(name string) error {
	resolved, _ := c.root.resolve(name)
	name, resolved = name[1:], resolved[1:]
	_, err := c.dir.Lstat(resolved)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return c.unreadable(resolved, err)
	case err == nil && matches(c.ignored, resolved):
		return mistakef("%s is excluded by %s", resolved, input.Display(c.ignoreFile))
	case resolved != name:
		return mistakef("%s leads through a symbolic link to something that is not in the build context, %s", name, c.dir.Name())
	}
	return mistakef("%s is not in the build context, %s", name, c.dir.Name())
}

var specialBits = map[fs.FileMode]int64{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}

func unixMode(mode fs.FileMode) int64 {
	bits := int64(mode.Perm())
	for flag, bit := range specialBits {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return bits
}
