package image

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Whoever adds to the store shares the lock "store", which pruning takes alone.
// Before letting go, they write the image into their lease: a file that counts
// for as long as its process keeps it locked.

const (
	storeLock   = "store"
	leasePrefix = "lease-"
)

type lockKind bool

const (
	shared    lockKind = false
	exclusive lockKind = true
)

func (s *Store) lock(ctx context.Context, name string, kind lockKind) (unlock func(), err error) {
	dir := filepath.Join(s.dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the image cache: %w", s.explainDisk(err))
	}
	lock := flock.New(filepath.Join(dir, name))
	try := lock.TryRLockContext
	if kind == exclusive {
		try = lock.TryLockContext
	}
	if _, err := try(ctx, 20*time.Millisecond); err != nil {
		return nil, s.explainDisk(err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Hold keeps images from being pruned while this process lives.
func (s *Store) Hold(ctx context.Context, images Set) error {
	for _, image := range images {
		_, _, err := s.holding(ctx, func() (v1.Hash, bool, error) {
			id, err := v1.NewHash(image.ID)
			return id, true, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// holding runs add, and holds the image that it returns.
func (s *Store) holding(ctx context.Context, add func() (v1.Hash, bool, error)) (id v1.Hash, cached bool, err error) {
	unlock, err := s.lock(ctx, storeLock, shared)
	if err != nil {
		return id, false, err
	}
	defer unlock()
	if id, cached, err = add(); err != nil {
		return id, false, err
	}
	return id, cached, s.explainDisk(s.addToLease(id))
}

func (s *Store) addToLease(id v1.Hash) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[id] {
		return nil
	}
	if s.lease == nil {
		s.leased() // to clear away those that have ended
		if s.lease, err = os.CreateTemp(filepath.Join(s.dir, "locks"), leasePrefix); err != nil {
			return err
		}
		if err := syscall.Flock(int(s.lease.Fd()), syscall.LOCK_EX); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(s.lease, id)
	s.held[id] = err == nil
	return err
}

// leased returns the ids in living processes' leases, and removes the others.
func (s *Store) leased() (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "locks"))
	for _, entry := range entries {
		path := filepath.Join(s.dir, "locks", entry.Name())
		// An empty lease may be about to be locked.
		data, _ := os.ReadFile(path)
		if !strings.HasPrefix(entry.Name(), leasePrefix) || len(data) == 0 {
			continue
		}
		lock := flock.New(path)
		if ended, _ := lock.TryRLock(); ended {
			_ = os.Remove(path)
			_ = lock.Unlock()
		} else {
			ids = append(ids, strings.Fields(string(data))...)
		}
	}
	return ids
}
