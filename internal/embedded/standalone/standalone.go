// Package standalone is this binary as etcd and as kube-apiserver, for envtest. Each takes the stock
// program's flags and has nothing of the embedded cluster, but ends with the process that started it.
package standalone

import (
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/idle"
	"github.com/seatrial/seatrial/internal/envtest"
	"github.com/seatrial/seatrial/internal/envtest/early"
)

// watchInterval is how often a server looks for its parent. Linux's parent-death
// signal would come when a thread of the parent ends, and macOS has none.
const watchInterval = 100 * time.Millisecond

// Main runs the server with the given name on this process's arguments, and returns its exit status.
func Main(name string) int {
	go idle.Throttle()
	if name == early.Etcd {
		return runEtcd(os.Args[1:])
	}
	return runAPIServer(os.Args[1:])
}

// endWithTest ends this process when its parent or its run has ended. Nobody else will then remove the server's folder.
func endWithTest(name, dir string) *envtest.Run {
	if slices.ContainsFunc(os.Args[1:], func(arg string) bool { return arg == "-h" || arg == "--help" || arg == "--version" }) {
		return nil
	}
	// A line of the log would otherwise kill the server before it has cleared up, if the test was reading it.
	signal.Ignore(syscall.SIGPIPE)
	run := envtest.JoinRun(name, dir)
	go func() {
		for !isOrphan() && !run.HasEnded() {
			time.Sleep(watchInterval)
		}
		envtest.RemoveTemporary(dir)
		os.Exit(1)
	}()
	return run
}

func isOrphan() bool {
	if os.Getppid() != early.Parent() {
		return true
	}
	// The parent may have died before this process first looked. Whoever adopted it is usually in another session.
	ours, oursErr := unix.Getsid(0)
	theirs, theirsErr := unix.Getsid(early.Parent())
	return oursErr == nil && theirsErr == nil && ours != theirs && ours != os.Getpid()
}

// flagValue returns the last value of a flag that takes one, and whether it is given.
func flagValue(args []string, name string) (value string, given bool) {
	for i, arg := range args {
		key, inline, hasInline := strings.Cut(arg, "=")
		switch {
		case key != "--"+name && key != "-"+name:
		case hasInline:
			value, given = inline, true
		case i+1 < len(args):
			value, given = args[i+1], true
		}
	}
	return value, given
}
