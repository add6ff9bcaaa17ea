package environment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// setStubs comes before anything is installed, and does not wait for the builds.
func (e *Environment) setStubs(ctx context.Context, stubs config.Stubs) error {
	if len(stubs) == 0 && len(e.state.Stubs) == 0 {
		return nil
	}
	// Loading seatrial.yaml has refused stubs for a provider that has none.
	if err := e.cluster.(cluster.Stubs).SetStubs(ctx, stubs); err != nil {
		return err
	}
	if err := e.deleteOutdatedPods(ctx, e.state.Stubs, stubs); err != nil {
		return fmt.Errorf("replacing the pods whose stubs have changed: %w", err)
	}
	e.state.Stubs = stubs
	return e.save()
}

// deleteOutdatedPods deletes the pods with an image that has become a stub or ceased to
// be one. Their owners make new ones. Otherwise a run could pass on a stub and not say so.
func (e *Environment) deleteOutdatedPods(ctx context.Context, before, after config.Stubs) error {
	pods, err := e.client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	changed := func(container corev1.Container) bool {
		return before.Has(container.Image) != after.Has(container.Image)
	}
	for _, pod := range pods.Items {
		if kube.HasStopped(&pod) || !slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), changed) {
			continue
		}
		err := e.client.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		e.Emit(event.Note{Text: fmt.Sprintf("deleted Pod %s/%s, since its stubs have changed", pod.Namespace, pod.Name)})
	}
	return nil
}

// collectStubs adds the stubs that pods have used to those that this command knows of, and returns the new ones.
func (e *Environment) collectStubs(ctx context.Context) []string {
	if len(e.state.Stubs) == 0 {
		return nil
	}
	used, err := e.cluster.(cluster.Stubs).UsedStubs(ctx)
	if err != nil {
		// The cluster has gone or the run was interrupted. The results must still say that stubs may have run.
		used = slices.Clone(e.state.Stubs.Names())
		if i := slices.Index(used, config.AnyImage); i >= 0 {
			used[i] = "any image that was not built"
		}
	}
	used = slices.DeleteFunc(used, func(name string) bool { return slices.Contains(e.usedStubs, name) })
	e.usedStubs = slices.Sorted(slices.Values(slices.Concat(e.usedStubs, used)))
	return used
}

// UsedStubs returns the images that pods have run as stubs, sorted.
func (e *Environment) UsedStubs(ctx context.Context) []string {
	e.collectStubs(ctx)
	return e.KnownStubs()
}

// KnownStubs is UsedStubs without asking the cluster again.
func (e *Environment) KnownStubs() []string { return slices.Clone(e.usedStubs) }

// noteStubs names each stub once in a command.
func (e *Environment) noteStubs(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	if used := e.collectStubs(ctx); len(used) > 0 {
		e.Emit(event.Note{Text: "stubs, which run nothing: " + strings.Join(used, ", ")})
	}
}
