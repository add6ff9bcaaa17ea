package operator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// Restart deletes the operators' pods. It returns once their containers have stopped
// and each lease that they held has a holder again.
func (t *Tracker) Restart(ctx context.Context) error {
	ctx, cancel := loadaware.WithTimeoutCause(ctx, restartTimeout, fmt.Errorf("that took longer than %s", restartTimeout))
	defer cancel()
	operators, err := t.find(ctx)
	if err != nil {
		return err
	}
	oldLeaders, err := t.leaders(ctx, operators)
	if err != nil {
		return err
	}
	var oldPods []corev1.Pod
	for _, o := range operators {
		oldPods = append(oldPods, o.Pods...)
		t.historyOf(o).rememberReads(o)
	}
	if err := deletePods(ctx, t.client, oldPods); err != nil {
		return err
	}
	return t.awaitNewLeaders(ctx, oldPods, oldLeaders)
}

// leaders returns the holder of each of the operators' leases that has one.
func (t *Tracker) leaders(ctx context.Context, operators Set) (map[string]string, error) {
	leaders := map[string]string{}
	for _, o := range operators {
		for _, lease := range o.Leases {
			holder, err := t.holderOf(ctx, lease)
			if err != nil {
				return nil, err
			}
			if holder != "" {
				leaders[lease] = holder
			}
		}
	}
	return leaders, nil
}

// awaitNewLeaders releases the old leaders' leases at once, since a new pod that finds one
// held waits seconds before it asks again. An old pod can take its lease back while it still
// runs, so releasing goes on up to and including the poll that sees the old pods stopped.
func (t *Tracker) awaitNewLeaders(ctx context.Context, oldPods []corev1.Pod, oldLeaders map[string]string) error {
	stopped := false
	return kube.PollEvery(ctx, pollInterval, func() (bool, error) {
		mayRelease := !stopped
		stopped = stopped || haveStopped(ctx, t.client, oldPods)
		allHeld := true
		for lease, oldLeader := range oldLeaders {
			holder, err := t.holderOf(ctx, lease)
			if err != nil {
				return false, err
			}
			if mayRelease && holder == oldLeader {
				if err := release(ctx, t.client, lease, oldLeader); err != nil {
					return false, err
				}
				holder = ""
			}
			allHeld = allHeld && holder != ""
		}
		return stopped && allHeld, nil
	})
}

// haveStopped looks at the pods' containers, since the Pod objects outlast them by a while.
func haveStopped(ctx context.Context, client kubernetes.Interface, pods []corev1.Pod) bool {
	isRunning := func(status corev1.ContainerStatus) bool { return status.State.Running != nil }
	for _, pod := range pods {
		current, err := client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil || slices.ContainsFunc(current.Status.ContainerStatuses, isRunning) {
			return false
		}
	}
	return true
}

// holderOf takes a lease's NAMESPACE/NAME. One that does not exist has no holder.
func (t *Tracker) holderOf(ctx context.Context, lease string) (string, error) {
	namespace, name, _ := strings.Cut(lease, "/")
	stored, err := t.client.CoordinationV1().Leases(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return ptr.Deref(stored.Spec.HolderIdentity, ""), nil
}

// release clears a lease's holder, unless the lease has gone or has another holder by now.
func release(ctx context.Context, client kubernetes.Interface, lease, holder string) error {
	patch, err := json.Marshal([]map[string]string{
		{"op": "test", "path": "/spec/holderIdentity", "value": holder},
		{"op": "replace", "path": "/spec/holderIdentity", "value": ""},
	})
	if err != nil {
		return err
	}
	namespace, name, _ := strings.Cut(lease, "/")
	_, err = client.CoordinationV1().Leases(namespace).Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{})
	if apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
