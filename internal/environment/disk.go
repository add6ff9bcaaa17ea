package environment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// warnOfFullDisk says, once, which pods held the embedded cluster's disk if that has been full since a time.
func (e *Environment) warnOfFullDisk(ctx context.Context, since time.Time) {
	if !e.isChildProcess() || e.client == nil {
		return
	}
	nodes, err := e.listNodes(ctx)
	if err != nil {
		return // The work itself has met the same failure.
	}
	writers := fullDiskWriters(nodes, since)
	if writers == "" || writers == e.diskWriters {
		return
	}
	e.diskWriters = writers
	e.Emit(event.Warning{Text: fmt.Sprintf("the disk that holds %s became full; %s\n"+
		"free some of it, or set SEATRIAL_HOME to a folder on a larger disk", e.manager.Home.State, writers)})
}

func (e *Environment) listNodes(ctx context.Context) ([]corev1.Node, error) {
	ctx, cancel := loadaware.WithTimeout(ctx, answerTimeout)
	defer cancel()
	nodes, err := e.client.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return nodes.Items, nil
}

// fullDiskWriters returns what the nodes say of their pods. They share one disk, so a node with no large writer is heard last.
func fullDiskWriters(nodes []corev1.Node, since time.Time) string {
	var byPods []string
	var byOthers string
	for _, node := range nodes {
		i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == control.DiskFull })
		if i < 0 {
			continue
		}
		switch condition := node.Status.Conditions[i]; {
		case condition.Status != corev1.ConditionTrue && condition.LastTransitionTime.Unix() < since.Unix():
		case condition.Reason == control.FilledByPods:
			byPods = append(byPods, condition.Message)
		default:
			byOthers = condition.Message
		}
	}
	if len(byPods) == 0 {
		return byOthers
	}
	return strings.Join(byPods, "\n")
}

// checkPodFiles gives the result of what a new embedded cluster has tried in its folder.
func (e *Environment) checkPodFiles(ctx context.Context) (host.CheckResult, error) {
	const name = "pods' files"
	nodes, err := e.listNodes(ctx)
	if err != nil {
		return host.CheckResult{}, err
	}
	for _, node := range nodes {
		if limitation := node.Annotations[annotation.StorageLimitation]; limitation != "" {
			return host.CheckResult{Name: name, Detail: limitation}, nil
		}
	}
	const detail = "on disk, where volumes take any owner and a container can remove a folder of its image"
	return host.CheckResult{Name: name, Available: true, Detail: detail}, nil
}
