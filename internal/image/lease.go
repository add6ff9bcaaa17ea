package image

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// A process that adds to the store takes a shared lock on the file "store", and Prune takes an
// exclusive one. Before it unlocks, the process writes the image's id into its lease. A lease is
// a file that protects the images in it from Prune for as long as its process keeps it locked.

const (
	storeLock   = "store"
	leasePrefix = "lease-"
)

// lockMode is how a lock is taken.
type lockMode func(context.Context, filelock.Opener) (*os.File, error)

var (
	shared    lockMode = filelock.AwaitShared
	exclusive lockMode = filelock.Await
)

func (s *Store) locksDir() string { return filepath.Join(s.dir, "locks") }

func (s *Store) lock(ctx context.Context, name string, take lockMode) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.locksDir(), 0o700); err != nil {
		return nil, fmt.Errorf("making the image cache: %w", s.explainDisk(err))
	}
	file, err := take(ctx, filelock.File(filepath.Join(s.locksDir(), name)))
	if err != nil {
		return nil, s.explainDisk(cmp.Or(ctx.Err(), err))
	}
	return func() { _ = file.Close() }, nil
}

// Hold keeps images from being pruned while this process lives.
func (s *Store) Hold(ctx context.Context, images imageset.Set) error {
	for _, image := range images {
		id, err := v1.NewHash(image.ID)
		if err != nil {
			return err
		}
		if _, err := s.addAndHold(ctx, func() (result, error) { return result{id: id}, nil }); err != nil {
			return err
		}
	}
	return nil
}

// addAndHold runs add while nothing can be pruned, and puts the image that it returns in our lease.
func (s *Store) addAndHold(ctx context.Context, add func() (result, error)) (result, error) {
	unlock, err := s.lock(ctx, storeLock, shared)
	if err != nil {
		return result{}, err
	}
	defer unlock()
	added, err := add()
	if err != nil {
		return result{}, err
	}
	return added, s.explainDisk(s.addToLease(ctx, added.id))
}

func (s *Store) addToLease(ctx context.Context, id v1.Hash) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[id] {
		return nil
	}
	if s.lease == nil {
		s.sweepLeases()
		lease, err := filelock.Await(ctx, func() (*os.File, error) { return os.CreateTemp(s.locksDir(), leasePrefix) })
		if err != nil {
			return err
		}
		s.lease = lease
	}
	if _, err := fmt.Fprintln(s.lease, id); err != nil {
		return err
	}
	s.held[id] = true
	return nil
}

// sweepLeases removes the leases of processes that have exited, and returns the ids in the others.
func (s *Store) sweepLeases() []string {
	var ids []string
	for _, path := range glob(s.locksDir(), leasePrefix+"*") {
		data, _ := os.ReadFile(path)
		if len(data) == 0 {
			continue // Its process may be about to lock it.
		}
		expired, err := filelock.Try(filelock.Existing(path))
		if err != nil {
			ids = append(ids, strings.Fields(string(data))...)
			continue
		}
		_ = os.Remove(path)
		_ = expired.Close()
	}
	return ids
}
