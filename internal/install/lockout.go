package install

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
)

// guards reports whether one of the objects, or their pods, may be refused while the webhook does not answer.
func (w webhook) guards(objects []Object) bool {
	return !w.ignoresFailure && slices.ContainsFunc(objects, w.intercepts)
}

// guardsPods reports whether an object has an admission webhook that may refuse the pods of the workloads.
func guardsPods(configuration Object, workloads []Object) bool {
	return configuration.is(kindMutating, kindValidating) &&
		slices.ContainsFunc(webhooksOf(configuration), func(hook webhook) bool { return hook.guards(workloads) })
}

// admitsItself reports whether a workload's new pods may have to pass a webhook that its old ones serve.
func (r *rollout) admitsItself(ctx context.Context, owner Object) (bool, error) {
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		list, err := r.Client.Dynamic.Resource(admissionv1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for i := range list.Items {
			for _, hook := range webhooksOf(Object{Unstructured: &list.Items[i]}) {
				service := hook.client.Service
				if service != nil && service.Namespace == owner.GetNamespace() && hook.guards([]Object{owner}) {
					return true, nil
				}
			}
		}
	}
	return false, nil
}

// endLockout deletes those of the component's webhook configurations that a broken build has left
// unanswered, and that would refuse its fix. They are applied again once the new pods exist.
func (r *rollout) endLockout(ctx context.Context, objects []Object) error {
	s := split(objects)
	needed := slices.Concat(s[definition], s[support], s[workload])
	return each(ctx, s[extension], func(ctx context.Context, configuration Object) error {
		ref := r.component.refTo(configuration)
		live, err := r.find(ctx, ref)
		if live == nil || !r.record.created(ref.of(live)) && !ref.in(r.inRelease) {
			return err
		}
		hooks := slices.DeleteFunc(webhooksOf(Object{Unstructured: live.Unstructured}), func(hook webhook) bool {
			return !r.component.serves(hook) || !hook.guards(needed)
		})
		p := &probe{client: r.Client, mutating: configuration.is(kindMutating)}
		defer p.remove(ctx)
		if len(hooks) == 0 || !p.isDown(ctx, hooks) {
			return nil
		}
		r.Emit(event.Note{Text: fmt.Sprintf("%s does not answer, so it is removed until the new pods exist", configuration)})
		if err := r.Client.Delete(ctx, *live, metav1.DeletePropagationBackground); err != nil {
			return fmt.Errorf("removing %s: %w", configuration, err)
		}
		return r.Client.AwaitDeletion(ctx, *live, nil)
	})
}
