package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

var pssOfSharedMemory = regexp.MustCompile(`(?m)^Pss_Shmem: +(\d+) kB`)

// descendants takes and returns folders in /proc.
func descendants(root string) []string {
	children := map[string][]string{}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if stat, err := os.ReadFile(process + "/stat"); err == nil {
			parent := "/proc/" + statFields(stat)[1]
			children[parent] = append(children[parent], process)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// footprint returns the megabytes of some processes, and of the filesystems in memory that they have and we do not.
// A process that exits meanwhile counts as nothing.
func footprint(processes []string) float64 {
	counted := map[string]bool{}
	for device := range memoryFilesystems("/proc/self") {
		counted[device] = true
	}
	var bytes float64
	for _, process := range processes {
		memory, _ := os.ReadFile(process + "/smaps_rollup")
		// The files that it has mapped from such a filesystem are counted with that.
		bytes += 1024 * (numberIn(memory, pss) - numberIn(memory, pssOfSharedMemory))
		for device, path := range memoryFilesystems(process) {
			var stat syscall.Statfs_t
			if !counted[device] && syscall.Statfs(process+"/root"+path, &stat) == nil {
				counted[device] = true
				bytes += float64(stat.Blocks-stat.Bfree) * float64(stat.Bsize)
			}
		}
	}
	return bytes / 1e6
}

func numberIn(text []byte, pattern *regexp.Regexp) float64 {
	found := pattern.FindSubmatch(text)
	if found == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(string(found[1]), 64)
	return number
}

// memoryFilesystems returns a mount point for each device of the type tmpfs.
func memoryFilesystems(process string) map[string]string {
	mounts, _ := os.ReadFile(process + "/mountinfo")
	paths := map[string]string{}
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); strings.Contains(line, " - tmpfs ") && paths[fields[2]] == "" {
			paths[fields[2]] = fields[4]
		}
	}
	return paths
}
