package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// stepsFolder has a file for each step of a Dockerfile, which names the blob that the step gave.
const stepsFolder = "steps"

// stepCache is the store as the Dockerfile builder sees it. Its user holds the store's lock.
type stepCache struct{ store *Store }

func (c stepCache) Path(blob v1.Hash) string { return c.store.path(blob) }

// Step makes a second build of the same step wait for the first, and share its result. The blob is
// stored before its record, so a killed build leaves no record that leads nowhere.
func (c stepCache) Step(ctx context.Context, key string, fresh bool, write func(io.Writer) error) (v1.Hash, bool, error) {
	name := keyOf("1 %s", key) // Another number discards the steps that earlier releases have cached.
	unlock, err := c.store.lock(ctx, "step-"+name, exclusive)
	if err != nil {
		return v1.Hash{}, false, err
	}
	defer unlock()
	record := filepath.Join(c.store.dir, stepsFolder, name)
	recorded, _ := os.ReadFile(record)
	if blob, err := v1.NewHash(strings.TrimSpace(string(recorded))); err == nil && !fresh && c.store.has(blob) {
		return blob, true, nil
	}
	blob, err := c.store.putOnce(write)
	if err != nil {
		return v1.Hash{}, false, c.store.explainDisk(err)
	}
	return blob, false, c.store.replace(record, bytesContent(fmt.Appendln(nil, blob)))
}

// putOnce is put for what can be written only once.
func (s *Store) putOnce(write func(io.Writer) error) (v1.Hash, error) {
	partial, err := os.CreateTemp(s.dir, partialPrefix)
	if err != nil {
		return v1.Hash{}, err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	hash, writeErr := digest(write, partial)
	if err := errors.Join(writeErr, partial.Close()); err != nil {
		return v1.Hash{}, err
	}
	if s.has(hash) {
		return hash, nil
	}
	if err := os.MkdirAll(filepath.Dir(s.path(hash)), 0o700); err != nil {
		return v1.Hash{}, err
	}
	return hash, os.Rename(partial.Name(), s.path(hash))
}
