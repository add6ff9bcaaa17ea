// Package embedded is the provider that starts and controls a cluster which runs inside this binary.
// The cluster's own side is in internal/embedded.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/sys/reexec"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
	"github.com/seatrial/seatrial/internal/version"
)

const (
	// startLimit is for a cluster whose processes are all alive. It must allow for an emulated machine.
	startLimit    = 5 * time.Minute
	shownLogLines = 20
)

// Provider is "embedded".
var Provider = cluster.Provider{
	Name: config.Embedded,
	Traits: cluster.Traits{
		StartsEmpty: true, ChoosesVersion: true, LinkedKubernetes: true, Journal: true, Faults: true, HostCommands: true,
	},
	New: func(spec cluster.Spec) cluster.Cluster { return &Cluster{dir: spec.Dir, spec: spec} },
}

// Cluster is the cluster that has a folder, running or not.
type Cluster struct {
	dir  string
	spec cluster.Spec
	// supervisor is set while the cluster would end with this process.
	supervisor *reexec.Link
}

var _ interface {
	cluster.ChildProcess
	cluster.Watched
	cluster.ImageHost
	cluster.CertManager
	cluster.Stubs
	cluster.Hosts
	cluster.RefusalLog
	cluster.FastPaths
} = (*Cluster)(nil)

// Connect implements cluster.Cluster.
func (c *Cluster) Connect(kubeconfig []byte) (*kube.Client, error) { return kube.New(kubeconfig) }

// Describe counts the nodes, and says if the version is not that of the code that runs.
func (c *Cluster) Describe([]byte) string {
	nodes := cluster.DescribeNodes(c.spec.Settings.Nodes)
	if reported, err := version.Embedded(c.spec.Settings.Version); err == nil && reported != version.Kubernetes() {
		return "emulated, " + nodes
	}
	return nodes
}

// FastPaths is false if seatrial.yaml says "shortenWaits: false".
func (c *Cluster) FastPaths() bool { return !c.spec.Settings.StockWaits }

// LogFile returns the path of the log that all of the cluster's parts write.
func (c *Cluster) LogFile() string { return filepath.Join(c.dir, control.Log) }

// RefusalLog returns the path of the audit log of refused requests.
func (c *Cluster) RefusalLog() string { return filepath.Join(c.dir, control.Refusals) }

// Create starts the cluster, whose folder must exist, and returns its
// administrator's kubeconfig. Unless Detach is called, it ends with this process.
// Even after a failure, the caller must Delete it.
func (c *Cluster) Create(ctx context.Context) ([]byte, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the embedded cluster needs Linux, and this is %s; use --provider kind", runtime.GOOS)
	}
	if err := c.spawn(ctx); err != nil {
		return nil, fmt.Errorf("starting the cluster's supervisor: %w", atomicfile.ExplainFullDisk(err, c.dir))
	}
	ctx, cancel := loadaware.WithTimeoutCause(ctx, startLimit, fmt.Errorf("the cluster did not start within %s", startLimit))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go failOnHang(ctx, fail, func() []watchdog.Process { return c.Processes(ctx, nil) })
	var ready control.Ready
	answer := make(chan error, 1)
	link := c.supervisor
	go func() {
		_ = link.Send(control.Settings{Dir: c.dir, Cache: c.spec.Cache, Cluster: c.spec.Settings}) // If this fails, so does Receive.
		answer <- link.Receive(&ready)
	}()
	select {
	case <-ctx.Done():
		return nil, c.withLog(context.Cause(ctx))
	case err := <-answer:
		if err != nil {
			return nil, c.explainFailedStart(err)
		}
		return ready.Kubeconfig, nil
	}
}

func (c *Cluster) explainFailedStart(err error) error {
	switch coded := errcode.From(err); coded.Code {
	case errcode.ProcessExited:
		return c.withLog(fmt.Errorf("the cluster did not start: %w", err))
	case errcode.InvalidSetting:
		return input.Errorf(c.spec.Positions[coded.Key], "%q: %s", coded.Key, coded.Message)
	}
	return err
}

// spawn starts the supervisor with two file locks, by which any command can tell that the processes are gone.
// The supervisor holds the lock on the folder, and it and its children hold the lock on the log.
func (c *Cluster) spawn(ctx context.Context) error {
	folder, err := filelock.Await(ctx, filelock.Existing(c.dir))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	log, err := filelock.Await(ctx, func() (*os.File, error) {
		return os.OpenFile(c.LogFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	})
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := reexec.Command(reexec.Self, reexec.Supervisor)
	cmd.Env = os.Environ()
	cmd.Stdout, cmd.Stderr = log, log
	// In a session of its own, it hears neither Ctrl-C nor the terminal closing.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	c.supervisor, err = reexec.Start(cmd, folder)
	if err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// Attached reports whether the cluster would end with this process.
func (c *Cluster) Attached() bool { return c.supervisor != nil }

// Detach lets the cluster outlive this process.
func (c *Cluster) Detach() error {
	if c.supervisor == nil {
		return nil
	}
	if err := c.supervisor.Send(nil); err != nil {
		return c.withLog(errors.New("the cluster has stopped"))
	}
	c.supervisor.Close()
	c.supervisor = nil
	return nil
}

// withLog adds the end of the log, where a crash leaves its reason.
func (c *Cluster) withLog(failure error) error {
	log, _ := os.ReadFile(c.LogFile())
	text := strings.TrimSpace(string(log))
	if text == "" {
		return failure
	}
	lines := strings.Split(text, "\n")
	first := max(0, len(lines)-shownLogLines)
	for i, line := range lines {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			first = i
			break
		}
	}
	shown := lines[first:min(len(lines), first+shownLogLines)]
	return fmt.Errorf("%w; from its log:\n  %s", failure, strings.Join(shown, "\n  "))
}
