package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
)

var errTimedOut = errors.New("timed out")

// Installer installs components on one cluster.
type Installer struct {
	Client *kube.Client
	// Images returns the built images, once the cluster can run them. Whatever
	// needs no image is installed meanwhile.
	Images func() (image.Set, error)
	// StartCertManager runs the built-in cert-manager's controllers.
	StartCertManager func(context.Context) error
	Emit             event.Sink
}

// Install applies a component and waits until it is ready. What is already as
// planned stays untouched.
func (i Installer) Install(ctx context.Context, component Component) (err error) {
	r := &rollout{Installer: i, component: component, step: "install " + component.Name}
	if slices.ContainsFunc(component.Objects, func(o Object) bool { return podTemplate(o) != nil }) {
		if r.images, err = i.Images(); err != nil {
			return err
		}
	}
	return i.Emit.Step(r.step, func() (string, error) { return r.run(ctx) })
}

// rollout is the installing of one component.
type rollout struct {
	Installer
	component Component
	images    image.Set
	step      string
	changed   atomic.Int64
	warned    sync.Map
}

func (r *rollout) run(ctx context.Context) (string, error) {
	limited, cancel := context.WithTimeoutCause(ctx, r.component.Timeout, errTimedOut)
	defer cancel()
	objects := make([]Object, len(r.component.Objects))
	for i, object := range r.component.Objects {
		objects[i] = Object{Unstructured: object.DeepCopy(), At: object.At}
	}
	if err := r.runStages(limited, split(objects, isBuiltIn)); err != nil {
		return "", r.explain(ctx, err)
	}
	switch changed := int(r.changed.Load()); {
	case changed == 0:
		return "unchanged", nil
	case changed < len(objects):
		return fmt.Sprintf("%d of %d objects changed", changed, len(objects)), nil
	case changed == 1:
		return "1 object", nil
	}
	return fmt.Sprintf("%d objects", len(objects)), nil
}

func isBuiltIn(o Object) bool { return scheme.Scheme.IsGroupRegistered(o.group()) }

func (r *rollout) runStages(ctx context.Context, s stages) error {
	for _, stage := range []struct {
		do      func(context.Context, Object) error
		objects []Object
	}{
		{r.apply, s.definitions},
		{r.awaitDefinition, s.definitions},
		{r.apply, s.support},
		// A pod whose Secret is not there yet would wait out the kubelet's back-off.
		{r.awaitReady, mountedCertificates(s)},
		{r.applyWorkload, s.workloads},
		// A webhook that is registered first could refuse its own pods. One that is
		// registered only when they are ready would hold up those that inject its CA.
		{r.awaitPodsCreated, s.workloads},
		{r.apply, s.extensions},
		{r.awaitReady, slices.Concat(s.workloads, s.support, s.extensions)},
		{r.awaitWebhooks, slices.Concat(s.extensions, s.definitions)},
		{r.apply, s.dependents},
		{r.awaitReady, s.dependents},
	} {
		if err := each(ctx, stage.objects, stage.do); err != nil {
			return err
		}
	}
	if r.component.Builtin == config.CertManager {
		return r.StartCertManager(ctx)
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
	for _, workload := range s.workloads {
		for _, volume := range items(podTemplate(workload), "spec", "volumes") {
			secret, _ := volume["secret"].(map[string]any)
			if name, ok := secret["secretName"].(string); ok && secret["optional"] != true {
				secrets[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.support), func(o Object) bool {
		return !o.is("Certificate."+certManagerGroup) || !secrets[o.text("spec", "secretName")]
	})
}

func (r *rollout) waitingFor(format string, args ...any) {
	r.Emit(event.StepWaiting{Name: r.step, For: fmt.Sprintf(format, args...)})
}
