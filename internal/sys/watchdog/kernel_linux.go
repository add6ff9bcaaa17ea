package watchdog

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func askKernel(pid int) (state, time.Duration) {
	// This is the clock that clock_getcpuclockid(3) returns. It counts nanoseconds, and /proc only hundredths.
	const schedulerClock = 2
	var cpuTime unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &cpuTime); err != nil {
		return gone, 0
	}
	var letters strings.Builder
	for _, stat := range readForEachThread(pid, "stat") {
		// The letter follows the name, which may have brackets of its own.
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 0 {
			letters.WriteString(fields[0])
		}
	}
	return sumUp(letters.String()), time.Duration(cpuTime.Nano())
}

// sumUp takes the state of each thread, as the letter of proc_pid_stat(5).
func sumUp(letters string) state {
	switch {
	case letters == "":
		return unknown
	case strings.Trim(letters, "ZX") == "":
		return gone
	case strings.ContainsAny(letters, "Tt"):
		return stopped
	case strings.Contains(letters, "R"):
		return runnable
	case strings.Contains(letters, "D") && strings.Contains(letters, "S"):
		// A Go program always has threads that sleep, unless a cgroup's freezer has put them all in this state.
		return waitingForDisk
	}
	return asleep
}

// Children returns the processes that pid has started, and that are still running.
func Children(pid int) []Child {
	var children []Child
	for field := range strings.FieldsSeq(strings.Join(readForEachThread(pid, "children"), " ")) {
		child, err := strconv.Atoi(field)
		if err != nil {
			continue
		}
		if commandLine, _ := os.ReadFile("/proc/" + field + "/cmdline"); len(commandLine) > 0 {
			children = append(children, Child{PID: child, Args: strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00")})
		}
	}
	return children
}

func readForEachThread(pid int, file string) []string {
	dir := fmt.Sprintf("/proc/%d/task", pid)
	threads, _ := os.ReadDir(dir) // The process, or any of its threads, may have exited.
	var contents []string
	for _, thread := range threads {
		if content, err := os.ReadFile(filepath.Join(dir, thread.Name(), file)); err == nil {
			contents = append(contents, string(content))
		}
	}
	return contents
}
