package watchcache

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/storage/cacher/store"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// snapshots takes the place of upstream's, from which the cache serves the later pages of lists.
// Upstream counts on etcd for the snapshots that it has removed, but etcd may have been compacted
// by then. So this keeps those that a list still needs.
type snapshots struct {
	store.Snapshotter

	mu sync.Mutex
	// base is the state at the revision before which all were removed.
	base pinned
	pins []pinned
}

type pinned struct {
	revision uint64
	since    time.Time
	// snapshot is nil until upstream's own is removed.
	snapshot store.Snapshot
}

func (s *snapshots) pin(revision uint64, limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins = append(s.pins, pinned{revision: revision, since: time.Now()})
	s.pins = slices.Delete(s.pins, 0, max(0, len(s.pins)-limit))
}

func (s *snapshots) releaseOldPins() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins = slices.DeleteFunc(s.pins, func(p pinned) bool { return time.Since(p.since) > storagebackend.DefaultCompactInterval })
}

func (s *snapshots) GetLessOrEqual(revision uint64) (store.Snapshot, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.at(revision)
	return found, found != nil
}

func (s *snapshots) at(revision uint64) store.Snapshot {
	if snapshot, found := s.Snapshotter.GetLessOrEqual(revision); found {
		return snapshot
	}
	for _, p := range s.pins {
		if p.revision == revision && p.snapshot != nil {
			return p.snapshot
		}
	}
	if revision >= s.base.revision {
		return s.base.snapshot
	}
	return nil
}

func (s *snapshots) RemoveLess(revision uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Changes before the base may have arrived since it was set.
	revision = max(revision, s.base.revision)
	for i, p := range s.pins {
		if p.revision < revision {
			s.pins[i].snapshot = s.at(p.revision)
		}
	}
	s.base = pinned{revision: revision, snapshot: s.at(revision)}
	s.Snapshotter.RemoveLess(revision)
}

func (s *snapshots) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.base, s.pins = pinned{}, nil
	s.Snapshotter.Reset()
}
