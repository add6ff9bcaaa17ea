package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// killDescendants also kills the children that have moved to a process group of their own, as
// `timeout` does. It finds none where there is no /proc.
func (g *Group) killDescendants() {
	// Each process is stopped first, so that it can neither start more children nor orphan any.
	_ = syscall.Kill(-g.id(), syscall.SIGSTOP)
	stopped := map[int]bool{}
	for {
		before := len(stopped)
		for _, p := range listProcesses() {
			if !stopped[p.pid] && (p.group == g.id() || stopped[p.parent]) {
				_ = syscall.Kill(p.pid, syscall.SIGSTOP)
				stopped[p.pid] = true
			}
		}
		if len(stopped) == before {
			break
		}
	}
	for pid := range stopped {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// procStat has the fields of /proc/PID/stat that place a process in the tree.
type procStat struct{ pid, parent, group int }

func listProcesses() []procStat {
	var all []procStat
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		data, _ := os.ReadFile(file) // The process may have exited.
		if stat, ok := parseStat(string(data)); ok {
			all = append(all, stat)
		}
	}
	return all
}

// parseStat reads "PID (NAME) STATE PARENT GROUP ...", in which the name may hold spaces and brackets.
func parseStat(text string) (procStat, bool) {
	pid, _, _ := strings.Cut(text, " ")
	afterName := text[strings.LastIndexByte(text, ')')+1:]
	var stat procStat
	var state string
	if _, err := fmt.Sscan(pid+afterName, &stat.pid, &state, &stat.parent, &stat.group); err != nil {
		return procStat{}, false
	}
	return stat, true
}
