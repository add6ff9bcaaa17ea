package readiness

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// verdict says how far an object is. If it is neither ready nor failed, it is in progress.
type verdict struct {
	ready, failed bool
	// state describes an object that is not ready.
	state string
}

// HasFailed reports whether a live object's status says that it will never be ready.
func HasFailed(live manifest.Object) bool { return judge(live, false).failed }

// IsReady reports whether a live workload's status says that it is ready.
func IsReady(live manifest.Object) bool { return judge(live, false).ready }

// judge gives the verdict on a live object. With reportsReady, the object must have the condition Ready.
//
// It leaves most kinds to kstatus, but not those on which that is wrong for an install. kstatus calls a running Job,
// a failed Pod and a custom resource without status current, and takes a Pod's first crash as final.
// Of the workloads that do not roll, it calls some current at once and others never.
func judge(live manifest.Object, reportsReady bool) verdict {
	switch {
	case live.Is(manifest.Job):
		return judgeJob(live)
	case live.Is(manifest.Pod):
		return judgePod(live)
	case live.Is("PersistentVolumeClaim"):
		return verdict{ready: true} // It may be bound only when a pod uses it.
	case live.Is(manifest.APIService):
		return byCondition(live, "Available")
	case updatesOnDelete(live) || isPaused(live) || live.Is(manifest.ReplicationController):
		return byReadyPods(live)
	case reportsReady:
		return byCondition(live, "Ready")
	}
	return byKstatus(live)
}

func judgeJob(live manifest.Object) verdict {
	if failure := kube.Condition(live.Unstructured, "Failed"); failure.Status == metav1.ConditionTrue {
		return verdict{failed: true, state: "it failed: " + failure.Message}
	}
	suspended := manifest.Field(live.Object, "spec", "suspend") == true
	return verdict{ready: suspended || byCondition(live, "Complete").ready, state: "it is not complete"}
}

func judgePod(live manifest.Object) verdict {
	if reason := diagnose.TerminalReason(live.Unstructured); reason != "" {
		return verdict{failed: true, state: reason}
	}
	phase := live.Text("status", "phase")
	if phase == "Failed" {
		return verdict{failed: true, state: "it failed"}
	}
	return verdict{ready: phase == "Succeeded" || byCondition(live, "Ready").ready, state: "it is " + phase + " and not ready"}
}

func byCondition(live manifest.Object, conditionType string) verdict {
	condition := kube.Condition(live.Unstructured, conditionType)
	isStale := condition.ObservedGeneration != 0 && condition.ObservedGeneration < live.GetGeneration()
	if condition.Status == "" || isStale {
		return verdict{state: "its controller has not reported " + conditionType}
	}
	return verdict{
		ready: condition.Status == metav1.ConditionTrue,
		state: "it is not " + conditionType + ": " + cmp.Or(condition.Message, condition.Reason),
	}
}

func byKstatus(live manifest.Object) verdict {
	result, err := status.Compute(live.Unstructured)
	if err != nil {
		return verdict{ready: true} // A status of an unknown shape gives nothing to wait for.
	}
	state := result.Message
	if refusal := kube.Condition(live.Unstructured, "ReplicaFailure"); refusal.Status == metav1.ConditionTrue {
		state = refusal.Message
	} else if strings.HasPrefix(state, "Pending termination") {
		state = "its old pods stay until the new ones are ready"
	}
	return verdict{ready: result.Status == status.CurrentStatus, failed: result.Status == status.FailedStatus, state: state}
}

// byReadyPods judges a live workload by its pods, whichever revision they have.
func byReadyPods(live manifest.Object) verdict {
	if !isObserved(live) {
		return verdict{state: "its controller has not seen it yet"}
	}
	wanted := live.Number("spec", "replicas")
	existing := live.Number("status", "replicas")
	ready := live.Number("status", "readyReplicas")
	switch {
	case live.Is(manifest.DaemonSet):
		wanted = live.Number("status", "desiredNumberScheduled")
		existing = live.Number("status", "currentNumberScheduled")
		ready = live.Number("status", "numberReady")
	case isPaused(live) && existing == 0:
		wanted = 0 // It makes its first pods only when it is resumed.
	}
	return verdict{ready: existing == wanted && ready == wanted, state: fmt.Sprintf("Ready: %d/%d", ready, wanted)}
}
