// Package idle keeps the child processes from using memory and CPU while the cluster has nothing to do.
package idle

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// gcPercent makes garbage collections rare, which trades memory for speed.
	gcPercent     = 300
	checkInterval = 100 * time.Millisecond
	// busyBytes is more than an idle process allocates between two checks.
	busyBytes = 1 << 20
	idleAfter = 3 * time.Second
	// minGarbage is the least garbage that is worth a collection.
	minGarbage = 16 << 20
)

// Throttle returns memory to the operating system when the process goes idle,
// and sets GOMAXPROCS to 1 until it is busy again. With more, each of Kubernetes'
// many timers would wake a second thread. It never returns.
func Throttle() {
	debug.SetGCPercent(gcPercent)
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	process := detector{lastBusy: time.Now()}
	var allocatedAtLastFree uint64
	for now := range time.Tick(checkInterval) {
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		switch process.observe(now, allocated) {
		case becameBusy:
			runtime.SetDefaultGOMAXPROCS()
		case becameIdle:
			if allocated-allocatedAtLastFree > minGarbage {
				debug.FreeOSMemory()
				allocatedAtLastFree = allocated
			}
			runtime.GOMAXPROCS(1)
		}
	}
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
