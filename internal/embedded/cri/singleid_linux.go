package cri

import (
	"regexp"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// failedSwitch matches how programs report that they could not change user.
var failedSwitch = regexp.MustCompile(
	`(?i)(set(res|re|e)?[ug]id|(set|init) ?groups|set (user|group)|switching to|(user|group)-ID).*(invalid argument|not permitted)`)

// watchForUserSwitch sends a warning event when a program fails because the cluster has
// only one user id. It reads the output, since some programs, such as nginx, do not exit.
func (s *service) watchForUserSwitch(c *container) {
	if !s.SingleID {
		return
	}
	var warned atomic.Bool
	c.console.observe = func(output []byte) {
		if warned.Load() || !failedSwitch.Match(output) || warned.Swap(true) {
			return
		}
		pod := c.sandbox.config.GetMetadata()
		reference := &corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: types.UID(pod.GetUid()),
		}
		s.Events.Eventf(reference, corev1.EventTypeWarning, "SingleUserID",
			"the container %s tried to switch users, and this cluster has only one user id; %s, or give the pod a runAsUser",
			c.config.GetMetadata().GetName(), userns.RangeRemedy)
	}
}
