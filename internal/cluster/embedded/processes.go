package embedded

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/reexec"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// Processes asks the kernel and not the supervisor, which may hang itself, or be of an earlier release.
// While the cluster is starting, client is nil.
func (c *Cluster) Processes(ctx context.Context, client *kube.Client) []watchdog.Process {
	processes := c.supervisorProcess(ctx)
	if len(processes) == 0 {
		return nil
	}
	controlPlane := watchdog.Process{Name: "the control plane", Vital: true}
	if client != nil {
		controlPlane.Ping = func(ctx context.Context) error { return pingAPIServer(ctx, client) }
	}
	for _, child := range watchdog.Children(processes[0].PID) {
		switch name, _ := reexec.NameIn(child.Args); name {
		case reexec.ControlPlane:
			controlPlane.PID = child.PID
		case reexec.CertManager:
			processes = append(processes, watchdog.Process{Name: cluster.CertManagerName, PID: child.PID})
		}
	}
	return append(append(processes, controlPlane), nodeProcesses(controlPlane.PID)...)
}

// supervisorProcess is empty if the cluster is not running.
func (c *Cluster) supervisorProcess(ctx context.Context) []watchdog.Process {
	conn, err := control.Dial(ctx, c.dir, control.Socket)
	if err != nil {
		return nil
	}
	defer func() { _ = conn.Close() }()
	return []watchdog.Process{{Name: "the cluster's supervisor", PID: control.PeerPID(conn), Vital: true, Ping: c.pingSupervisor}}
}

// nodeProcesses have no Ping. The only way to a kubelet leads through admission, where a user's webhook could hold it up.
func nodeProcesses(controlPlane int) []watchdog.Process {
	var nodes []watchdog.Process
	for _, child := range watchdog.Children(controlPlane) {
		if name, _ := reexec.NameIn(child.Args); name != reexec.Node {
			continue
		}
		node := watchdog.Process{Name: "a node", PID: child.PID, Vital: true}
		if len(child.Args) > 1 {
			node.Name = child.Args[1]
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// pingSupervisor does not wake it. The answer also says whether its cert-manager has died.
func (c *Cluster) pingSupervisor(ctx context.Context) error {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return control.Dial(ctx, c.dir, control.Socket)
	}
	answer, err := c.requestThrough(ctx, dial, control.CertManagerExited, nil)
	if errors.Is(err, errOlderSupervisor) {
		return nil
	}
	if string(bytes.TrimSpace(answer)) == "true" {
		return watchdog.Fault{Name: cluster.CertManagerName, Condition: watchdog.Exited}
	}
	return err
}

// pingAPIServer has it read from etcd. A refusal is an answer too.
func pingAPIServer(ctx context.Context, client *kube.Client) error {
	var status int
	err := client.Typed.Discovery().RESTClient().Get().AbsPath("/readyz/etcd").MaxRetries(0).Do(ctx).StatusCode(&status).Error()
	if status != 0 && status < http.StatusInternalServerError {
		return nil
	}
	return err
}

// failOnHang watches the vital ones among some processes, until ctx ends.
func failOnHang(ctx context.Context, fail context.CancelCauseFunc, list func() []watchdog.Process) {
	watchdog.Watch(ctx, list, func(faults []watchdog.Fault) {
		for _, fault := range faults {
			if fault.Vital {
				fail(fault)
			}
		}
	})
}
