package cri

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

// meter remembers enough of earlier measurements to keep CPU times from going back. Nothing is measured until it is asked for.
type meter struct {
	mu sync.Mutex
	// containers has a counter for each container that was there at the last measurement.
	containers map[string]*cpuCounter
	// removed is the CPU time of those that have gone since the node started.
	removed time.Duration
}

// cpuCounter is a container's CPU time so far.
type cpuCounter struct {
	total time.Duration
	// trees has the time of each process that we started in it, with its descendants. ended has that of those that are gone.
	trees map[int]time.Duration
	ended time.Duration
}

// measure returns the usage of each running container, and the CPU time of all that the node has had.
func (m *meter) measure(list func() []*container) (map[*container]cgroup.Usage, time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	processes := sync.OnceValue(processesByMountNamespace)
	usages, counters := map[*container]cgroup.Usage{}, map[string]*cpuCounter{}
	var present time.Duration
	for _, c := range list() {
		counter := m.containers[c.id]
		if counter == nil {
			counter = &cpuCounter{}
		}
		delete(m.containers, c.id)
		counters[c.id] = counter
		if usage, running := c.usage(counter, processes); running {
			usages[c] = usage
		}
		present += counter.total
	}
	for _, gone := range m.containers {
		m.removed += gone.total
	}
	m.containers = counters
	return usages, m.removed + present
}

// usage reads the container's cgroup, or else its processes. A stub has neither, and uses nothing.
func (c *container) usage(counter *cpuCounter, processes func() map[uint64][]procfs.Proc) (cgroup.Usage, bool) {
	running := c.isRunning()
	usage, err := c.cgroup.Usage()
	// With cgroup v1, the machine may count memory but not CPU time.
	if running && c.hasProcess() && usage.CPU == 0 {
		mounts, statErr := c.mounts.Stat()
		if statErr != nil {
			return cgroup.Usage{}, false // It has just exited.
		}
		own := processes()[inodeOf(mounts)]
		if err != nil {
			usage = memoryOf(own)
		}
		usage.CPU = counter.countProcesses(statsOf(own))
	}
	counter.total = max(counter.total, usage.CPU)
	usage.CPU = counter.total
	return usage, running
}

// countProcesses returns the time that a container's processes have used. A parent inherits the time of
// a child that it has waited for, but what ran by exec has no parent in the container.
func (c *cpuCounter) countProcesses(stats map[int]procfs.ProcStat) time.Duration {
	trees := map[int]time.Duration{}
	var live time.Duration
	for pid, stat := range stats {
		used := time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * clockTick
		trees[rootOf(pid, stats)] += used
		live += used
	}
	for root, used := range c.trees {
		if _, alive := trees[root]; !alive {
			c.ended += used
		}
	}
	c.trees = trees
	return c.ended + live
}

// rootOf returns a process's first ancestor among stats. The walk is bounded, since ids may be reused while they are read.
func rootOf(pid int, stats map[int]procfs.ProcStat) int {
	for range len(stats) {
		parent := stats[pid].PPID
		if _, found := stats[parent]; !found {
			break
		}
		pid = parent
	}
	return pid
}

// processesByMountNamespace groups processes by container, even those that share a PID namespace.
// Here and below, an error means that the process has exited.
func processesByMountNamespace() map[uint64][]procfs.Proc {
	groups := map[uint64][]procfs.Proc{}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if mounts, err := os.Stat(fmt.Sprintf("/proc/%d/ns/mnt", process.PID)); err == nil {
			groups[inodeOf(mounts)] = append(groups[inodeOf(mounts)], process)
		}
	}
	return groups
}

func inodeOf(file os.FileInfo) uint64 { return file.Sys().(*syscall.Stat_t).Ino }

func statsOf(processes []procfs.Proc) map[int]procfs.ProcStat {
	stats := map[int]procfs.ProcStat{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil {
			stats[process.PID] = stat
		}
	}
	return stats
}

// memoryOf divides each shared page among the processes that map it.
func memoryOf(processes []procfs.Proc) cgroup.Usage {
	var usage cgroup.Usage
	for _, process := range processes {
		if pages, err := process.ProcSMapsRollup(); err == nil {
			usage.Memory += pages.Pss
			usage.RSS += pages.PrivateDirty
		}
	}
	usage.WorkingSet = usage.Memory
	return usage
}

// nodeUsage is that of the containers and of this process, which is the kubelet and the runtime.
// The pages of the program itself are left out, since all nodes and the control plane share them.
func (s *service) nodeUsage() (cgroup.Usage, error) {
	self, err := procfs.Self()
	if err != nil {
		return cgroup.Usage{}, err
	}
	stat, err := self.Stat()
	if err != nil {
		return cgroup.Usage{}, err
	}
	status, err := self.NewStatus()
	if err != nil {
		return cgroup.Usage{}, err
	}
	containers, cpu := s.meter.measure(s.containers.all)
	cpu += time.Duration(stat.UTime+stat.STime) * clockTick
	total := cgroup.Usage{CPU: cpu, Memory: status.RssAnon, WorkingSet: status.RssAnon, RSS: status.RssAnon}
	for _, usage := range containers {
		total = addMemory(total, usage)
	}
	return total, nil
}

func addMemory(total, part cgroup.Usage) cgroup.Usage {
	total.Memory += part.Memory
	total.WorkingSet += part.WorkingSet
	total.RSS += part.RSS
	return total
}
