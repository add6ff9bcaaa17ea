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
	// Stopped, the members can neither start more children nor orphan any.
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGSTOP)
	children := map[int][]int{}
	var doomed []int
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		var state string
		var parent, group int
		// The program's name, in brackets, may hold anything.
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group); err != nil {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if group == g.leader.Process.Pid {
			doomed = append(doomed, pid)
		} else {
			children[parent] = append(children[parent], pid)
		}
	}
	for i := 0; i < len(doomed); i++ {
		for _, child := range children[doomed[i]] {
			doomed = append(doomed, child)
			_ = syscall.Kill(child, syscall.SIGKILL)
		}
	}
}
