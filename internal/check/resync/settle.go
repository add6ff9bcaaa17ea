package resync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// restlessLimit is how long a cluster may keep changing before it is taken as it is.
	restlessLimit = 10 * time.Second
	// busyFactor times the quiet time is how long mere signs of work put it off.
	// An operator may poll, and a pod never get ready.
	busyFactor = 6
)

// settle returns the operators once they are ready, and nothing that concerns them has happened for a while.
// It also returns the writes since it last returned.
func (c *Checker) settle(ctx context.Context) (found operators, writes []journal.Write, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, restartLimit, fmt.Errorf("the operator was not ready and leading within %s", restartLimit))
	defer cancel()
	var ready, changed, busy time.Time
	err = kube.PollEvery(ctx, lookEvery, func() (_ bool, err error) {
		// What is learnt next is no newer than this.
		now := time.Now()
		if c.podsAreStarting(ctx) {
			busy = now
		}
		if found, err = c.operators(ctx); err != nil {
			return false, err
		}
		all, _ := c.Journal.Writes()
		for _, write := range all[c.seen:] {
			if found.isNews(write) || found.wrote(write) && write.Real() {
				changed = later(changed, write.Time)
			}
		}
		writes, c.seen = append(writes, all[c.seen:]...), len(all)
		for _, o := range found {
			if changed, busy = later(changed, o.grew), later(busy, o.asked); !o.ready {
				ready = time.Time{}
				return false, nil
			}
		}
		ready = cmp.Or(ready, now)
		quiet, unchanged := c.Settings.Quiet, now.Sub(later(changed, ready))
		return unchanged >= quiet && now.Sub(busy) >= quiet || unchanged >= busyFactor*quiet || now.Sub(ready) > restlessLimit+busyFactor*quiet, nil
	})
	return found, writes, err
}

// podsAreStarting tells of news that is about to come.
func (c *Checker) podsAreStarting(ctx context.Context) bool {
	pods, _ := c.Client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"})
	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return !podutils.IsPodReady(&pod) && pod.DeletionTimestamp == nil && time.Since(pod.CreationTimestamp.Time) < restlessLimit
	})
}
