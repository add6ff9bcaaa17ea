package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// killDescendants ends the group's children that have moved to a group of their
// own, as `timeout` does. It finds none where there is no /proc.
func (g *Group) killDescendants() {
	// Each is stopped first, so that it can neither start more nor orphan any.
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGSTOP)
	stopped := map[int]bool{}
	for grown := true; grown; {
		grown = false
		for _, p := range processes() {
			if !stopped[p.id] && (p.group == g.leader.Process.Pid || stopped[p.parent]) {
				_ = syscall.Kill(p.id, syscall.SIGSTOP)
				stopped[p.id], grown = true, true
			}
		}
	}
	for id := range stopped {
		_ = syscall.Kill(id, syscall.SIGKILL)
	}
}

type kinship struct{ id, parent, group int }

func processes() []kinship {
	var all []kinship
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		var p kinship
		var state string
		p.id, _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
		// The program's name, in brackets, may hold anything.
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return all
}
