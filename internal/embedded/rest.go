package embedded

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// busyGCPercent trades memory for time, while there is work.
	busyGCPercent = 300
	workCheck     = 100 * time.Millisecond
	// signOfWork is more than an idle process allocates between two checks.
	signOfWork = 1 << 20
	restAfter  = 3 * time.Second
	// worthFreeing is the least garbage that pays for a collection.
	worthFreeing = 16 << 20
)

// restWhenIdle returns memory to the machine once work has ended, and keeps to one
// core until there is more: each of Kubernetes' many timers would wake a second.
func restWhenIdle() {
	debug.SetGCPercent(busyGCPercent)
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var checked, freed uint64
	worked, resting := time.Now(), false
	for now := range time.Tick(workCheck) {
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		switch {
		case allocated-checked > signOfWork:
			if worked = now; resting {
				runtime.SetDefaultGOMAXPROCS()
			}
			resting = false
		case !resting && now.Sub(worked) > restAfter:
			if resting = true; allocated-freed > worthFreeing {
				debug.FreeOSMemory()
				freed = allocated
			}
			runtime.GOMAXPROCS(1)
		}
		checked = allocated
	}
}
