package readiness

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

func isObserved(live manifest.Object) bool {
	return live.Number("status", "observedGeneration") >= live.GetGeneration()
}

func isPaused(owner manifest.Object) bool {
	return owner.Is(manifest.Deployment) && manifest.Field(owner.Object, "spec", "paused") == true
}

func updatesOnDelete(owner manifest.Object) bool {
	strategy := owner.Text("spec", "updateStrategy", "type")
	return owner.Is(manifest.StatefulSet, manifest.DaemonSet) && strategy == string(appsv1.OnDeleteStatefulSetStrategyType)
}

// whyPodsStay says why a workload leaves pods of an earlier template running, or returns "" if it replaces them all.
func whyPodsStay(owner manifest.Object) string {
	switch {
	case isPaused(owner):
		return "it is paused"
	case updatesOnDelete(owner):
		return "its update strategy is OnDelete"
	case owner.Is(manifest.StatefulSet) && owner.Number("spec", "updateStrategy", "rollingUpdate", "partition") > 0:
		return "its update strategy has a partition"
	case owner.Is(manifest.ReplicaSet, manifest.ReplicationController):
		return "its kind never replaces pods"
	}
	return ""
}

// hasNewPod reports whether a live workload has made a pod from its present template, or has pods that it will not replace.
func hasNewPod(live manifest.Object) bool {
	if whyPodsStay(live) != "" {
		return live.Number("status", "replicas")+live.Number("status", "currentNumberScheduled") > 0
	}
	return isObserved(live) && live.Number("status", "updatedReplicas")+live.Number("status", "updatedNumberScheduled") > 0
}
