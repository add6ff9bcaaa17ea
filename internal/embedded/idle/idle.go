// Package idle keeps the child processes from using memory and CPU while the cluster has nothing to do.
package idle

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// A small heap may grow by maxGCPercent between two garbage collections, which trades memory
	// for speed. A larger one may grow to heapGoal, but at least by minGCPercent.
	maxGCPercent = 300
	minGCPercent = 50
	heapGoal     = 400 << 20

	checkInterval = 100 * time.Millisecond
	// busyBytes is more than an idle process allocates between two checks.
	busyBytes = 1 << 20
	idleAfter = 3 * time.Second
	// minGarbage is the least garbage that is worth a collection.
	minGarbage = 16 << 20
	// minNotedGarbage is less, since old objects are scattered and keep far more memory than their own.
	minNotedGarbage = 256 << 10
)

// notedGarbage is the sum of NoteGarbage since memory was last returned.
var notedGarbage atomic.Int64

// NoteGarbage says that the process has let go of some bytes. An idle one allocates too little to find that out.
func NoteGarbage(bytes int64) { notedGarbage.Add(bytes) }

// Throttle returns memory to the operating system when the process goes idle,
// and sets GOMAXPROCS to 1 until it is busy again. With more, each of Kubernetes'
// many timers would wake a second thread. It never returns.
func Throttle() {
	percent := maxGCPercent
	debug.SetGCPercent(percent)
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	process := detector{lastBusy: time.Now()}
	var allocatedAtLastFree uint64
	for now := range time.Tick(checkInterval) {
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if wanted := gcPercentFor(sample[1].Value.Uint64()); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		change := process.observe(now, allocated)
		if change == becameIdle && allocated-allocatedAtLastFree > minGarbage || process.idle && notedGarbage.Load() > minNotedGarbage {
			notedGarbage.Store(0)
			debug.FreeOSMemory()
			allocatedAtLastFree = allocated
		}
		switch change {
		case becameBusy:
			runtime.SetDefaultGOMAXPROCS()
		case becameIdle:
			runtime.GOMAXPROCS(1)
		}
	}
}

func gcPercentFor(liveBytes uint64) int {
	return int(min(max(100*heapGoal/max(liveBytes, 1), 100+minGCPercent), 100+maxGCPercent)) - 100
}

type transition int

const (
	unchanged transition = iota
	becameBusy
	becameIdle
)

// detector tells from the rate of allocation whether the process is idle.
type detector struct {
	allocated uint64
	lastBusy  time.Time
	idle      bool
}

// observe takes the number of bytes that the process has allocated since it started.
func (d *detector) observe(now time.Time, allocated uint64) transition {
	busy := allocated-d.allocated > busyBytes
	d.allocated = allocated
	if busy {
		d.lastBusy = now
	}
	switch {
	case d.idle && busy:
		d.idle = false
		return becameBusy
	case !d.idle && now.Sub(d.lastBusy) > idleAfter:
		d.idle = true
		return becameIdle
	}
	return unchanged
}
