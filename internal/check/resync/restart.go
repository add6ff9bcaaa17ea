package resync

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
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/kube"
)

// replacePods returns once the old pods have stopped and their leases are in new hands.
func (c *Checker) replacePods(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, restartLimit, fmt.Errorf("that took longer than %s", restartLimit))
	defer cancel()
	current, err := c.operators(ctx)
	if err != nil {
		return err
	}
	held := map[string]string{}
	for _, o := range current {
		for _, name := range o.leases {
			if held[name], err = c.holderOf(ctx, name); err != nil {
				return err
			}
		}
		for _, pod := range o.pods {
			if err := c.Client.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return c.handOver(ctx, current, held)
}

// handOver frees the old leader's leases at once, since a new pod that finds one
// held waits seconds to ask again. It goes on while the old could take them back.
func (c *Checker) handOver(ctx context.Context, old operators, held map[string]string) error {
	stopped := false
	return kube.PollEvery(ctx, lookEvery, func() (done bool, err error) {
		mayFree := !stopped
		stopped = stopped || c.haveStopped(ctx, old)
		done = stopped
		for name, leader := range held {
			holder, err := c.holderOf(ctx, name)
			if err == nil && mayFree && holder == leader && leader != "" {
				holder, err = "", c.free(ctx, name, leader)
			}
			if err != nil {
				return false, err
			}
			done = done && (leader == "" || holder != "")
		}
		return done, nil
	})
}

// haveStopped does not wait for the objects, which outlast their containers by a while.
func (c *Checker) haveStopped(ctx context.Context, old operators) bool {
	for _, o := range old {
		for _, pod := range o.pods {
			current, err := c.Client.Typed.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
			if !apierrors.IsNotFound(err) && (err != nil || slices.ContainsFunc(current.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })) {
				return false
			}
		}
	}
	return true
}

func (c *Checker) holderOf(ctx context.Context, lease string) (string, error) {
	namespace, name, _ := strings.Cut(lease, "/")
	stored, err := c.Client.Typed.CoordinationV1().Leases(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return ptr.Deref(stored.Spec.HolderIdentity, ""), nil
}

// free does nothing if the lease has changed hands meanwhile.
func (c *Checker) free(ctx context.Context, lease, holder string) error {
	namespace, name, _ := strings.Cut(lease, "/")
	patch, _ := json.Marshal([]map[string]string{{"op": "test", "path": "/spec/holderIdentity", "value": holder}, {"op": "replace", "path": "/spec/holderIdentity", "value": ""}})
	if _, err := c.Client.Typed.CoordinationV1().Leases(namespace).Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{}); !apierrors.IsInvalid(err) && !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
