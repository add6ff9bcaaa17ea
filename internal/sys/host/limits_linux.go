package host

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

const minMemory = 1e9

var (
	// The cluster uses system calls that came with minKernel. `make test-stock` runs on testedKernel.
	minKernel, testedKernel = []int{5, 12}, []int{6, 1}
	memAvailable            = regexp.MustCompile(`MemAvailable: +(\d+) kB`)
)

func checkKernel() CheckResult {
	var system unix.Utsname
	_ = unix.Uname(&system) // It fails only for a wrong argument.
	return kernelResult(unix.ByteSliceToString(system.Release[:]))
}

func kernelResult(release string) CheckResult {
	const name = "kernel"
	var major, minor int
	_, _ = fmt.Sscanf(release, "%d.%d", &major, &minor) // A release that cannot be read counts as too old.
	if slices.Compare([]int{major, minor}, minKernel) < 0 {
		return unavailable(name, "Linux %s is older than %d.%d; upgrade it, or use --provider kind", release, minKernel[0], minKernel[1])
	}
	if slices.Compare([]int{major, minor}, testedKernel) < 0 {
		return available(name, "Linux %s should work, but seatrial is tested only from %d.%d on", release, testedKernel[0], testedKernel[1])
	}
	return available(name, "Linux %s", release)
}

func checkMemory() CheckResult {
	meminfo, _ := os.ReadFile("/proc/meminfo")
	limit, limited := cgroup.OwnLimit()
	return memoryResult(string(meminfo), limit, limited)
}

// FreeMemory returns how many more bytes this process and its children can take, and whether that is known.
func FreeMemory() (uint64, bool) {
	meminfo, _ := os.ReadFile("/proc/meminfo")
	free, known := availableIn(string(meminfo))
	if limit, limited := cgroup.OwnLimit(); limited {
		free = min(free, limit)
	}
	return free, known
}

func availableIn(meminfo string) (uint64, bool) {
	found := memAvailable.FindStringSubmatch(meminfo)
	if found == nil {
		return 0, false
	}
	kilobytes, _ := strconv.ParseUint(found[1], 10, 64)
	return kilobytes * 1024, true
}

func memoryResult(meminfo string, cgroupLimit uint64, limited bool) CheckResult {
	const name = "free memory"
	free, known := availableIn(meminfo)
	if !known {
		return unavailable(name, "/proc/meminfo does not tell, and the kubelet reads it too; mount /proc")
	}
	detail := formatSize(free)
	remedy := "close other programs, or end environments with `seatrial down`"
	if limited && cgroupLimit < free {
		free = cgroupLimit
		detail = "a cgroup allows " + formatSize(cgroupLimit)
		remedy = "raise that limit, as with Docker's --memory"
	}
	if free < minMemory {
		return unavailable(name, "%s, and a cluster with an operator needs about %s; %s", detail, formatSize(minMemory), remedy)
	}
	return available(name, "%s", detail)
}
