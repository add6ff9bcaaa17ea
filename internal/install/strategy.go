package install

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (o Object) number(path ...string) int64 {
	switch value := nestedValue(o.Object, path...).(type) {
	case int64:
		return value
	case float64:
		return int64(value)
	}
	return 0
}

func (o Object) isObserved() bool {
	return o.number("status", "observedGeneration") >= o.GetGeneration()
}

func (o Object) isPaused() bool {
	return o.is(kindDeployment) && nestedValue(o.Object, "spec", "paused") == true
}

func (o Object) updatesOnDelete() bool {
	return o.is(kindStatefulSet, kindDaemonSet) && o.text("spec", "updateStrategy", "type") == string(appsv1.OnDeleteStatefulSetStrategyType)
}

// whyPodsStay says why a workload leaves pods of an earlier template running, or nothing if it replaces them all.
func whyPodsStay(owner Object) string {
	switch {
	case owner.isPaused():
		return "it is paused"
	case owner.updatesOnDelete():
		return "its update strategy is OnDelete"
	case owner.is(kindStatefulSet) && owner.number("spec", "updateStrategy", "rollingUpdate", "partition") > 0:
		return "its update strategy has a partition"
	case owner.is("ReplicaSet.apps", "ReplicationController"):
		return "its kind never replaces pods"
	}
	return ""
}

// byReadyPods judges a live workload by its pods, whichever revision they have.
func byReadyPods(live Object) verdict {
	if !live.isObserved() {
		return verdict{state: "its controller has not seen it yet"}
	}
	wanted, existing, ready := live.number("spec", "replicas"), live.number("status", "replicas"), live.number("status", "readyReplicas")
	switch {
	case live.is(kindDaemonSet):
		wanted, existing = live.number("status", "desiredNumberScheduled"), live.number("status", "currentNumberScheduled")
		ready = live.number("status", "numberReady")
	case live.isPaused() && existing == 0:
		wanted = 0 // It makes its first pods only when it is resumed.
	}
	return verdict{ready: existing == wanted && ready == wanted, state: fmt.Sprintf("Ready: %d/%d", ready, wanted)}
}

// hasNewPod reports whether a live workload has made a pod from its present template, or has pods that it will not replace.
func hasNewPod(live Object) bool {
	if whyPodsStay(live) != "" {
		return live.number("status", "replicas")+live.number("status", "currentNumberScheduled") > 0
	}
	return live.isObserved() && live.number("status", "updatedReplicas")+live.number("status", "updatedNumberScheduled") > 0
}

// warnOfOldPods tells the user when tests would not meet what was just applied.
func (r *rollout) warnOfOldPods(ctx context.Context, owner Object) error {
	reason := whyPodsStay(owner)
	if reason == "" {
		return nil
	}
	owner, query, err := r.asStored(ctx, owner)
	if query.Labels == "" {
		return err
	}
	if owner.isPaused() && owner.number("status", "replicas") == 0 {
		r.warn(owner, "it has no pods, since %s", reason)
	}
	pods, err := r.Client.Typed.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: query.Labels})
	if err != nil {
		return ignoreForbidden(err)
	}
	for _, pod := range outdated(owner, pods.Items) {
		if pod.DeletionTimestamp == nil {
			r.warn(owner, "its pod %s still runs an earlier template or build, since %s", pod.Name, reason)
		}
	}
	return nil
}
