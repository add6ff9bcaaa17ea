package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
)

// rollout is the installing of one component.
type rollout struct {
	*Installer
	component Component
	images    image.Set
	step      string
	changed   atomic.Int64
	warned    sync.Map
	// applied has an objectRef as a key for each object that was sent.
	applied sync.Map
	// inRelease are the objects of a chart's last revision, and adopted those
	// that it takes over from another component.
	inRelease, adopted []objectRef
}

// step is something to do to all of some objects at once.
type step struct {
	do      func(context.Context, Object) error
	objects []Object
}

func (r *rollout) run(ctx context.Context) (string, error) {
	objects := copyObjects(r.component.Objects)
	switch {
	case r.component.Run != "":
		return r.runScript(ctx)
	case r.component.Patch:
		err := each(ctx, objects, r.patch)
		return r.describeChanges(len(objects)), err
	case r.component.Builtin != "":
		ref := objectRef{APIVersion: crdResource.GroupVersion().String(), Kind: "CustomResourceDefinition", Name: "certificates." + certManagerGroup}
		if live, err := r.find(ctx, ref); err != nil || live != nil && !r.record.created(ref.of(live)) {
			return "the cluster's own is used", err
		}
	}
	namespaces, err := r.missingNamespaces(ctx)
	if err != nil {
		return "", err
	}
	objects = append(objects, namespaces...)
	if err := r.endLockout(ctx, objects); err != nil {
		return "", err
	}
	if err := r.claim(ctx, objects); err != nil {
		return "", err
	}
	if r.component.runsCertManager() {
		err = r.installCertManager(ctx, objects)
		return r.describeChanges(len(objects) + len(r.component.standIns)), err
	}
	err = cmp.Or(r.applyInStages(ctx, split(objects)), r.identify(ctx))
	if err == nil && r.component.chart != nil {
		return r.installRelease(ctx)
	}
	return r.describeChanges(len(objects)), err
}

func copyObjects(objects []Object) []Object {
	copies := make([]Object, len(objects))
	for i, object := range objects {
		copies[i] = Object{Unstructured: object.DeepCopy(), At: object.At}
	}
	return copies
}

func (r *rollout) describeChanges(objects int) string {
	switch changed := int(r.changed.Load()); {
	case changed == 0:
		return "unchanged"
	case changed < objects:
		return fmt.Sprintf("%d of %d objects changed", changed, objects)
	}
	return count(objects, "object")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (r *rollout) applyInStages(ctx context.Context, s stages) error {
	err := r.runSteps(ctx, []step{
		{r.apply, s[definition]},
		{r.awaitDefinition, s[definition]},
		{r.applyWithBuilds, s[support]},
		// A pod whose Secret is not there yet would wait out the kubelet's back-off.
		{r.awaitReady, mountedCertificates(s)},
		{r.applyWithBuilds, s[workload]},
		{r.warnOfNodeRoles, s[workload]},
	})
	if err != nil {
		return err
	}
	defer r.refreshVolumes(ctx, s[workload])()
	// A webhook that is registered first could refuse its own pods. One that is
	// registered only when they are ready would hold up those that inject its CA.
	if slices.ContainsFunc(s[extension], func(o Object) bool { return !r.component.SkipReady || guardsPods(o, s[workload]) }) {
		if err := each(ctx, s[workload], r.awaitPodsCreated); err != nil {
			return err
		}
	}
	steps := []step{{r.apply, s[extension]}}
	if r.component.chart == nil { // A chart's workloads are not among these objects.
		steps = append(steps, r.proofsFor(s)...)
	}
	return r.runSteps(ctx, append(steps, step{r.applyWithBuilds, s[dependent]}, step{r.awaitReady, s[dependent]}))
}

// workloadProofs returns the steps from when the workloads are sent until only their new pods run.
func (r *rollout) workloadProofs(s stages) []step {
	if r.component.SkipReady {
		return nil
	}
	return []step{
		{r.deposeLeader, s[workload]},
		{r.awaitReady, slices.Concat(s[workload], s[support], s[extension])},
		{r.awaitSteady, s[workload]},
		{r.awaitOldPodsGone, s[workload]},
		{r.warnOfOldPods, s[workload]},
		{r.awaitEndpoints, s[support]},
	}
}

// proofsFor goes on from workloadProofs until the webhooks answer.
func (r *rollout) proofsFor(s stages) []step {
	if r.component.SkipReady {
		return nil
	}
	return append(r.workloadProofs(s), step{r.awaitWebhooks, slices.Concat(s[extension], s[definition], r.earlierConversions())})
}

func (r *rollout) runSteps(ctx context.Context, steps []step) error {
	for _, step := range steps {
		if err := each(ctx, step.objects, step.do); err != nil {
			return err
		}
	}
	return nil
}

// each works on all objects at once and stops at the first failure. After a
// time-out it reports the first of them that was not done.
func each(ctx context.Context, objects []Object, do func(context.Context, Object) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	errs := make([]error, len(objects))
	for i, object := range objects {
		group.Go(func() error {
			errs[i] = do(groupCtx, object)
			return errs[i]
		})
	}
	err := group.Wait()
	if err != nil && ctx.Err() != nil {
		return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return err
}

func mountedCertificates(s stages) []Object {
	secrets := map[any]bool{}
	for _, owner := range s[workload] {
		for _, volume := range items(podTemplate(owner), "spec", "volumes") {
			secret, _ := volume["secret"].(map[string]any)
			if name, ok := secret["secretName"].(string); ok && secret["optional"] != true {
				secrets[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s[support]), func(o Object) bool {
		return !o.is(kindCertificate) || !secrets[o.text("spec", "secretName")]
	})
}

func (r *rollout) waitingFor(format string, args ...any) {
	r.Emit(event.StepWaiting{Name: r.step, For: fmt.Sprintf(format, args...)})
}

// warn gives each warning once, however often an object is checked.
func (r *rollout) warn(object Object, format string, args ...any) {
	text := fmt.Sprintf("%s: %s", object, fmt.Sprintf(format, args...))
	if _, repeated := r.warned.LoadOrStore(text, true); !repeated {
		r.Emit(event.Warning{Text: text})
	}
}
