package environment

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// statusPatience is shorter than a run's, since the user is waiting and nothing is given up.
const statusPatience = 3 * time.Second

// Status describes a folder's environment.
type Status struct {
	Project string
	// State, Cluster and Server are set when it is up. Cluster is a description in a few words.
	State           *state.State
	Cluster, Server string
	// Problems name the processes that have died or hang, and the nodes that are not ready.
	Problems []string
	// OnHost has the Deployments in whose place a command runs on this machine.
	OnHost []string
	// Stalled is set if one of the Problems keeps the cluster from working.
	Stalled bool
	// Died is set if the cluster was up, and has ended by itself.
	Died bool
	// Watched is set when it ends with a watch.
	Watched bool
	// Log is the cluster's own, when it is up or has stopped by itself.
	Log string
	// Others are the other folders whose environments are up.
	Others []string
}

// Status reads what is saved of the folder's environment, and changes nothing.
func (m Manager) Status(dir string) (Status, error) {
	return m.status(dir, func(*Environment, *Status) {})
}

// Examine is Status, but it also checks the processes and the nodes of an environment that is up.
func (m Manager) Examine(ctx context.Context, dir string) (Status, error) {
	status, err := m.status(dir, func(e *Environment, status *Status) {
		e.examine(ctx, status)
		// A command that the shell has suspended does not answer.
		asking, cancel := context.WithTimeout(ctx, statusPatience)
		defer cancel()
		status.OnHost = host.Claimed(asking, e.dir)
	})
	return status, cmp.Or(ctx.Err(), err)
}

func (m Manager) status(dir string, examine func(*Environment, *Status)) (Status, error) {
	projectDir, err := config.Resolve(dir)
	if err != nil {
		return Status{}, err
	}
	e, err := m.find(projectDir)
	if err != nil {
		return Status{}, err
	}
	status := Status{Project: projectDir}
	if log := e.cluster.LogFile(); state.Exists(log) {
		status.Log = log
	}
	if e.isUp() {
		if err := e.connect(); err != nil {
			return Status{}, err
		}
		status.State = &e.state
		status.Cluster = e.describeCluster()
		status.Server = e.client.REST.Host
		status.Watched = state.HasOwner(e.dir)
		examine(e, &status)
	} else {
		exitErr := e.exitError()
		status.Died = exitErr != nil
		m.warn(e.withRemedy(exitErr))
	}
	for _, other := range m.allUp() {
		if other.state.Project != projectDir {
			status.Others = append(status.Others, other.state.Project)
		}
	}
	return status, nil
}

func (e *Environment) examine(ctx context.Context, status *Status) {
	faults := watchdog.Check(ctx, e.processes(ctx, e.client), statusPatience)
	for _, fault := range faults {
		status.Problems = append(status.Problems, e.explainFaults(fault).Error())
	}
	status.Stalled = slices.ContainsFunc(faults, isVital)
	// Only the description of a cluster that seatrial has laid out counts its nodes.
	if status.Stalled || e.cluster.Describe([]byte(e.state.Kubeconfig)) != cluster.DescribeNodes(e.state.Cluster.Nodes) {
		return
	}
	limited, cancel := loadaware.WithTimeout(ctx, answerTimeout)
	defer cancel()
	nodes, err := e.client.Typed.CoreV1().Nodes().List(limited, metav1.ListOptions{})
	if err != nil {
		status.Problems, status.Stalled = append(status.Problems, e.unreachable(ctx, err).Error()), true
		return
	}
	status.Cluster = e.describeClusterWith(cluster.DescribeNodes(len(nodes.Items)))
	if len(nodes.Items) < e.state.Cluster.Nodes {
		status.Problems = append(status.Problems, "a Node was deleted; `seatrial down` and `seatrial up` start a new cluster")
	}
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(node.Status.Conditions, isReady) {
			status.Problems = append(status.Problems, "the Node "+node.Name+" is not ready")
		}
	}
}

func isReady(condition corev1.NodeCondition) bool {
	return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
}
