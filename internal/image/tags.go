package image

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// A table is a folder in tagsFolder with a file for each name, so that parallel builds need no lock
// to change it. Each process that has it open shares a lock, by which Prune knows that it is in use.
const (
	tagsFolder     = "tags"
	tagsLockPrefix = "tags-"
)

// ErrNoSuchImage means that a table has no image with a name or id.
var ErrNoSuchImage = errors.New("no such image")

var idPrefix = regexp.MustCompile(`^(sha256:)?([0-9a-f]{4,64})$`)

// Tags is a table of names for the store's images, such as a container engine has. It outlasts the
// process. Prune keeps its images while any process has it open, and otherwise removes it.
type Tags struct {
	store  *Store
	dir    string
	unlock func()
}

// Tag is an entry of a table.
type Tag struct {
	// Name is as NormalizeName returns it, or empty for an image that has none.
	Name string `json:"name"`
	ID   string `json:"id"`
	// At is when the entry was set.
	At time.Time `json:"at"`
}

// NormalizeName returns a name with its registry, and with its digest or else a tag.
func NormalizeName(name string) (string, error) {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return "", fmt.Errorf("%q is not an image's name: %w", name, err)
	}
	return named.String(), nil
}

// OpenTags returns the table of a scope, such as a project's folder.
func (s *Store) OpenTags(ctx context.Context, scope string) (*Tags, error) {
	key := keyOf("%s", scope)
	unlock, err := s.lock(ctx, tagsLockPrefix+key, shared)
	if err != nil {
		return nil, err
	}
	return &Tags{store: s, dir: filepath.Join(s.dir, tagsFolder, key), unlock: unlock}, nil
}

// Close ends this process's hold on the table.
func (t *Tags) Close() { t.unlock() }

// Set makes a name stand for an image. With no name, it lists the image until that gets one.
func (t *Tags) Set(ctx context.Context, name, id string) error {
	hash, err := v1.NewHash(id)
	if err != nil {
		return err
	}
	if name != "" {
		if name, err = NormalizeName(name); err != nil {
			return err
		}
	}
	unlock, err := t.store.lock(ctx, storeLock, shared)
	if err != nil {
		return err
	}
	defer unlock()
	if !t.store.isComplete(hash) {
		return fmt.Errorf("%w: %s", ErrNoSuchImage, id)
	}
	if name == "" && slices.ContainsFunc(t.store.readTags(t.dir), func(other Tag) bool { return other.ID == id }) {
		return nil
	}
	tag := Tag{Name: name, ID: id, At: time.Now().UTC()}
	data, err := json.Marshal(tag)
	if err != nil {
		return err
	}
	if err := t.store.replace(t.path(tag), bytesContent(data)); err != nil {
		return err
	}
	if name == "" {
		return nil
	}
	return t.Remove(Tag{ID: id})
}

// Remove takes an entry out, if it is there. Its image stays in the store until the next Prune.
func (t *Tags) Remove(tag Tag) error {
	if err := os.Remove(t.path(tag)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (t *Tags) path(tag Tag) string {
	return filepath.Join(t.dir, keyOf("%s", cmp.Or(tag.Name, tag.ID)))
}

// List returns the entries, the newest first.
func (t *Tags) List() []Tag {
	tags := t.store.readTags(t.dir)
	slices.SortFunc(tags, func(a, b Tag) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Name, b.Name)) })
	return tags
}

// Resolve returns the id of the image that Find finds.
func (t *Tags) Resolve(nameOrID string) (string, error) {
	tag, err := t.Find(nameOrID)
	return tag.ID, err
}

// Find takes a name in any spelling, an id, or the start of an id. For an id, the result has no name.
func (t *Tags) Find(nameOrID string) (Tag, error) {
	tags := t.List()
	if name, err := NormalizeName(nameOrID); err == nil {
		for _, tag := range tags {
			if tag.Name == name || t.RepoDigest(tag) == name {
				return tag, nil
			}
		}
	}
	var ids []string
	if match := idPrefix.FindStringSubmatch(nameOrID); match != nil {
		prefix := "sha256:" + match[2]
		// A script may have kept the id of an image whose name has since moved to another.
		if hash, err := v1.NewHash(prefix); err == nil && t.store.isComplete(hash) {
			return Tag{ID: prefix}, nil
		}
		for _, tag := range tags {
			if strings.HasPrefix(tag.ID, prefix) && !slices.Contains(ids, tag.ID) {
				ids = append(ids, tag.ID)
			}
		}
	}
	switch len(ids) {
	case 0:
		return Tag{}, fmt.Errorf("%w: %s", ErrNoSuchImage, nameOrID)
	case 1:
		return Tag{ID: ids[0]}, nil
	}
	return Tag{}, fmt.Errorf("the ids of %d images start with %s; give more of it", len(ids), nameOrID)
}

// RepoDigest returns an entry's repository with the digest that it was pulled by, or nothing if it was not pulled.
func (t *Tags) RepoDigest(tag Tag) string {
	named, err := reference.ParseNormalizedNamed(tag.Name)
	if err != nil {
		return ""
	}
	digest, isPulled := t.store.PulledDigest(tag.Name, tag.ID)
	if !isPulled {
		return ""
	}
	return named.Name() + "@" + digest
}

// readTags leaves out images that are gone, since earlier versions of seatrial prune without regard to tables.
func (s *Store) readTags(dir string) []Tag {
	var tags []Tag
	for _, path := range glob(dir, "*") {
		data, _ := os.ReadFile(path)
		var tag Tag
		if strings.HasPrefix(filepath.Base(path), partialPrefix) || json.Unmarshal(data, &tag) != nil {
			continue
		}
		if hash, err := v1.NewHash(tag.ID); err == nil && s.isComplete(hash) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// sweepTags removes the tables that no process has open, and returns the ids in the others.
func (s *Store) sweepTags() []string {
	tables := filepath.Join(s.dir, tagsFolder)
	filelock.Sweep(s.locksDir(), tagsLockPrefix, func(lock string) error {
		if err := os.RemoveAll(filepath.Join(tables, strings.TrimPrefix(filepath.Base(lock), tagsLockPrefix))); err != nil {
			return err
		}
		return os.Remove(lock)
	})
	var ids []string
	for _, dir := range glob(tables, "*") {
		for _, tag := range s.readTags(dir) {
			ids = append(ids, tag.ID)
		}
	}
	return ids
}
