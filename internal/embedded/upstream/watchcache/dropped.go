package watchcache

import (
	"hash/maphash"
	"strings"
)

// maxPaths bounds each level of droppedEvents.
const maxPaths = 1000

var seed = maphash.MakeSeed()

// droppedEvents knows which watches would miss the events that were trimmed. A watch
// covers a path: /configmaps, /configmaps/NAMESPACE or /configmaps/NAMESPACE/NAME.
type droppedEvents struct {
	// knownSince is the revision after which every dropped event was added.
	knownSince uint64
	// levels are by the length of a path, so that many names do not crowd out their few namespaces.
	levels map[int]*level
}

type level struct {
	knownSince uint64
	// last has the revision of the last event that was dropped beneath each path. It is keyed by
	// a hash, which keeps none of an event's memory. A collision can only make a client list again.
	last map[uint64]uint64
}

// add takes events in the order of their revisions.
func (d *droppedEvents) add(key string, revision uint64) {
	if d.levels == nil {
		d.levels = map[int]*level{}
	}
	for path := key; path != ""; path = path[:max(0, strings.LastIndexByte(path, '/'))] {
		depth := strings.Count(path, "/")
		if d.levels[depth] == nil {
			d.levels[depth] = &level{last: map[uint64]uint64{}}
		}
		paths := d.levels[depth]
		if len(paths.last) == maxPaths {
			paths.knownSince = revision
			clear(paths.last)
		}
		paths.last[maphash.String(seed, path)] = revision
	}
}

// noneSince reports whether it is certain that no event after a revision was dropped beneath a path.
func (d *droppedEvents) noneSince(path string, revision uint64) bool {
	path = strings.TrimSuffix(path, "/")
	paths := d.levels[strings.Count(path, "/")]
	return paths != nil && revision >= max(d.knownSince, paths.knownSince, paths.last[maphash.String(seed, path)])
}
