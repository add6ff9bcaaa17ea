package dockerfile

import (
	"context"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/patternmatcher"
	mode "github.com/tonistiigi/dchapes-mode"

	"github.com/seatrial/seatrial/internal/project/input"
)

// copyPlan is a COPY or an ADD.
type copyPlan struct {
	instructions.SourcesAndDest
	// from is nil for the context.
	from     *stage
	fromName string
	// dest is absolute, and into says that it was written as a folder.
	dest string
	into bool

	chown    string
	chmod    *mode.Set
	excluded *patternmatcher.PatternMatcher
	parents  bool
	// add is nil for COPY.
	add *instructions.AddCommand
}

// planCopy has no use for --link, which changes only what BuildKit can cache.
func (b *builder) planCopy(ctx context.Context, s *stage, at input.Position, c *instructions.CopyCommand) (action, error) {
	plan := &copyPlan{SourcesAndDest: c.SourcesAndDest, chown: c.Chown, parents: c.Parents}
	if slices.ContainsFunc(c.SourcePaths, isURL) {
		return nil, mistakef("COPY cannot download; use ADD")
	}
	var err error
	if plan.fromName, err = b.expand(c.From, s.variables); err != nil {
		return nil, err
	}
	if c.From != "" && plan.fromName == "" {
		return nil, mistakef("--from=%s is empty; declare it with ARG in this stage", c.From)
	}
	if c.From != "" {
		if plan.from, err = b.from(ctx, s, at, plan.fromName); err != nil {
			return nil, err
		}
	}
	return b.completePlan(s, plan, c.Chmod, c.ExcludePatterns)
}

func (b *builder) completePlan(s *stage, plan *copyPlan, chmod string, excluded []string) (action, error) {
	_, last := path.Split(plan.DestPath)
	plan.dest, plan.into = s.absolute(plan.DestPath), last == "" || last == "." || last == ".."
	if chmod != "" {
		parsed, err := mode.ParseWithUmask(chmod, 0)
		if err != nil {
			return nil, mistakef("--chmod=%s is not a mode such as 755 or u+x", chmod)
		}
		plan.chmod = &parsed
	}
	var err error
	if plan.excluded, err = newMatcher(excluded); err != nil {
		return nil, mistakef("--exclude: %v", err)
	}
	for _, written := range plan.SourcePaths {
		if plan.from != nil || isURL(written) {
			continue
		}
		if _, err := b.find(plan, b.context.root, written); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, beneath []v1.Hash) (v1.Hash, bool, error) { return b.copy(ctx, plan, beneath) }, nil
}

// item is something to copy. A folder's contents are copied, and not the folder itself.
type item struct {
	*file
	// name is what a file is called in a folder. With --parents, it is the path that a file or folder keeps.
	name string
	// isUnpacked marks the contents of an archive.
	isUnpacked bool
}

// find returns what a source stands for. As in Docker, a wildcard may match nothing.
func (b *builder) find(plan *copyPlan, root *file, written string) ([]item, error) {
	if plan.parents {
		return b.findWithParents(plan, root, written)
	}
	pattern := path.Join("/", written)
	if _, found := root.resolve(pattern); found != nil {
		return []item{{file: found, name: path.Base(pattern)}}, nil
	}
	if !hasWildcard(pattern) {
		return nil, b.missing(plan, pattern)
	}
	names, err := root.glob(pattern)
	if err != nil {
		return nil, mistakef("%v", err)
	}
	var items []item
	for _, name := range names {
		_, found := root.resolve(name)
		if found == nil {
			found = root.at(root.resolveParent(name)) // A link that leads nowhere stays a link.
		}
		items = append(items, item{file: found, name: path.Base(name)})
	}
	return items, nil
}

// findWithParents keeps each match's path, from "/./" on if the source has that. Here ** spans folders.
func (b *builder) findWithParents(plan *copyPlan, root *file, written string) ([]item, error) {
	start, pattern, hasPivot := strings.Cut(written, "/./")
	if !hasPivot {
		start, pattern = "/", written
	}
	_, folder := root.resolve(path.Join("/", start))
	pattern = path.Join("/", pattern)
	if whole := path.Join("/", start, pattern); !folder.isFolder() || !hasWildcard(pattern) {
		_, found := root.resolve(whole)
		if found == nil {
			return nil, b.missing(plan, whole)
		}
		return []item{{file: found, name: pattern[1:]}}, nil
	}
	wanted, err := newMatcher([]string{pattern[1:]})
	if err != nil {
		return nil, mistakef("%v", err)
	}
	var items []item
	err = folder.walk("", func(name string, found *file) error {
		if matches(wanted, name) && (path.Dir(name) == "." || !matches(wanted, path.Dir(name))) {
			items = append(items, item{file: found, name: name})
		}
		return nil
	})
	return items, err
}

func (b *builder) missing(plan *copyPlan, name string) error {
	if plan.from == nil {
		return b.context.missing(name)
	}
	return mistakef("%s is not in %s", name, plan.fromName)
}

// gather returns all that an instruction copies.
func (b *builder) gather(ctx context.Context, plan *copyPlan) ([]item, error) {
	root := b.context.root
	if plan.from != nil {
		var err error
		if root, err = b.treeOf(plan.from.layers); err != nil {
			return nil, err
		}
	}
	var items []item
	for _, written := range plan.SourcePaths {
		var found []item
		var err error
		if plan.add != nil {
			found, err = b.findForAdd(ctx, plan, written)
		} else {
			found, err = b.find(plan, root, written)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	for _, document := range plan.SourceContents {
		items = append(items, item{file: textFile(document.Data, 0o644, b.started), name: path.Base(document.Path)})
	}
	return items, nil
}

func (b *builder) copy(ctx context.Context, plan *copyPlan, beneath []v1.Hash) (v1.Hash, bool, error) {
	items, err := b.gather(ctx, plan)
	if err != nil {
		return v1.Hash{}, false, err
	}
	root, err := b.treeOf(beneath)
	if err != nil {
		return v1.Hash{}, false, err
	}
	c := copier{copyPlan: plan, changes: b.changesTo(root)}
	if c.newFolder.Uid, c.newFolder.Gid, err = lookupOwner(root, plan.chown); err != nil {
		return v1.Hash{}, false, err
	}
	for _, next := range items {
		if err := c.copyItem(next, len(items) > 1); err != nil {
			return v1.Hash{}, false, err
		}
	}
	if len(c.changed) == 0 {
		return v1.Hash{}, false, nil
	}
	return b.storeChanges(ctx, c.changes)
}
