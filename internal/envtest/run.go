package envtest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/envtest/early"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const (
	runVariable = "SEATRIAL_ENVTEST_RUN"
	runPrefix   = "run-"
	// exitLimit bounds the wait for a server that hangs.
	exitLimit = 20 * time.Second
)

// Run is the time in which a command runs. It is a file on which the command and its servers
// share a lock, and to which the servers append. They exit when it is removed.
type Run struct{ file *os.File }

// entry is a line of a run's file.
type entry struct {
	Started string `json:"started,omitempty"`
	Dir     string `json:"dir,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// Summary is what the servers of a run have reported.
type Summary struct {
	EtcdStarted, APIServerStarted bool
	// Failures has the distinct errors with which API servers ended.
	Failures []string
}

// BeginRun also clears up after the runs that were killed.
func BeginRun(cache string) (*Run, error) {
	dir := filepath.Join(Dir(cache), "runs")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	filelock.Sweep(dir, runPrefix, func(path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		clearUp(file)
		return os.Remove(path)
	})
	file, err := filelock.AwaitShared(context.Background(), func() (*os.File, error) { return os.CreateTemp(dir, runPrefix) })
	if err != nil {
		return nil, err
	}
	return &Run{file}, nil
}

// Variable lets the command's servers join the run.
func (r *Run) Variable() string { return runVariable + "=" + r.file.Name() }

// End ends the servers that are left, waits for them, and removes their temporary folders.
func (r *Run) End() Summary {
	defer func() { _ = r.file.Close() }()
	_ = os.Remove(r.file.Name())
	ctx, cancel := context.WithTimeout(context.Background(), exitLimit)
	defer cancel()
	_ = filelock.AwaitAlone(ctx, r.file)
	return clearUp(r.file)
}

// clearUp reads a run's file, and removes the folders that it names.
func clearUp(file *os.File) Summary {
	var summary Summary
	for decoder := json.NewDecoder(file); ; {
		var line entry
		if decoder.Decode(&line) != nil {
			return summary
		}
		RemoveTemporary(line.Dir)
		summary.EtcdStarted = summary.EtcdStarted || line.Started == early.Etcd
		summary.APIServerStarted = summary.APIServerStarted || line.Started == early.APIServer
		if line.Failure != "" && !slices.Contains(summary.Failures, line.Failure) {
			summary.Failures = append(summary.Failures, line.Failure)
		}
	}
}

// JoinRun is for a server that keeps its files in dir. It returns nil if it was not started in a run, and the methods below accept that.
func JoinRun(server, dir string) *Run {
	file, err := filelock.AwaitShared(context.Background(), func() (*os.File, error) {
		return os.OpenFile(os.Getenv(runVariable), os.O_RDWR|os.O_APPEND, 0)
	})
	if err != nil {
		return nil
	}
	run := &Run{file}
	run.append(entry{Started: server, Dir: dir})
	return run
}

// Fail reports the error that ends a server. envtest would discard it.
func (r *Run) Fail(err error) { r.append(entry{Failure: err.Error()}) }

// HasEnded reports whether the server is to exit.
func (r *Run) HasEnded() bool { return r != nil && !filelock.Holds(r.file) }

func (r *Run) append(line entry) {
	if r != nil {
		_ = json.NewEncoder(r.file).Encode(line) // The server works without.
	}
}

// RemoveTemporary removes a server's folder if envtest made it, and so would have removed it. One that the suite named is kept.
func RemoveTemporary(dir string) {
	if !filepath.IsAbs(dir) || !strings.HasPrefix(filepath.Base(dir), "k8s_test_framework_") {
		return
	}
	// An etcd that is still running may add a file meanwhile.
	for range 3 {
		if os.RemoveAll(dir) == nil {
			return
		}
	}
}
