// Package namespace runs functions inside other Linux namespaces.
package namespace

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Open returns one namespace of a process. Kind is a name under /proc/PID/ns.
// The namespace lives for as long as the file is open.
func Open(pid int, kind string) (*os.File, error) {
	return os.Open(fmt.Sprintf("/proc/%d/ns/%s", pid, kind))
}

var cloneFlags = map[string]int{"net": unix.CLONE_NEWNET, "ipc": unix.CLONE_NEWIPC, "uts": unix.CLONE_NEWUTS}

// New creates a namespace of the kind "net", "ipc" or "uts".
func New(kind string) (*os.File, error) {
	var created *os.File
	err := Within(nil, func() (err error) {
		if err := unix.Unshare(cloneFlags[kind]); err != nil {
			return fmt.Errorf("creating a %s namespace: %w", kind, err)
		}
		created, err = os.Open("/proc/thread-self/ns/" + kind)
		return err
	})
	return created, err
}

// Within runs work on a thread that has joined the namespaces, skipping nil
// ones. Sockets that work opens and processes that it starts stay in them.
func Within(namespaces []*os.File, work func() error) error {
	result := make(chan error)
	go func() {
		// Never unlocked, so that Go discards the thread.
		runtime.LockOSThread()
		for _, file := range namespaces {
			if file == nil {
				continue
			}
			if err := unix.Setns(int(file.Fd()), 0); err != nil {
				result <- fmt.Errorf("joining a namespace: %w", err)
				return
			}
		}
		result <- work()
	}()
	return <-result
}
