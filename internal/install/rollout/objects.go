package rollout

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/steps"
)

// installObjects applies the component's own objects, and waits until they are ready.
func (r *rollout) installObjects(ctx context.Context) (string, error) {
	objects, err := r.prepareObjects(ctx)
	if err != nil {
		return "", err
	}
	err = r.recordingUIDs(ctx, func() error { return r.applyInStages(ctx, manifest.Split(objects)) })
	if err != nil {
		return "", err
	}
	return r.describeChanges(len(objects)), nil
}

// prepareObjects returns copies of the component's objects, and any namespaces that they lack. All are recorded by then.
func (r *rollout) prepareObjects(ctx context.Context) ([]manifest.Object, error) {
	namespaces, err := r.missingNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	objects := append(manifest.Copy(r.component.Objects), namespaces...)
	if err := r.removeBlockingWebhooks(ctx, objects, nil); err != nil {
		return nil, err
	}
	if err := r.recordOwnership(ctx, objects); err != nil {
		return nil, err
	}
	return objects, nil
}

func (r *rollout) applyInStages(ctx context.Context, stages manifest.Stages) error {
	workloads, extensions := stages[manifest.Workloads], stages[manifest.Extensions]
	err := steps.Run(ctx,
		steps.Each(stages[manifest.Definitions], r.apply),
		steps.Each(stages[manifest.Definitions], r.waiter.AwaitDefinition),
		steps.Each(stages[manifest.Prerequisites], r.applyWithImages),
		// A pod whose Secret is not there yet would wait out the kubelet's back-off.
		steps.Each(mountedCertificates(stages), r.waiter.AwaitReady),
		steps.Each(workloads, r.applyWithImages),
		steps.Each(workloads, r.waiter.WarnOfNodeRoles),
	)
	if err != nil {
		return err
	}
	stopRefreshing := r.waiter.RefreshVolumes(ctx, workloads)
	defer stopRefreshing()

	// Webhooks are registered once the pods exist. Earlier, one could refuse its own pods.
	// If that waited until they are ready, it would hold up pods that inject its CA.
	needsPods := func(extension manifest.Object) bool { return !r.component.SkipReady || extension.MayBlock(workloads) }
	if slices.ContainsFunc(extensions, needsPods) {
		if err := steps.ForEach(ctx, workloads, r.waiter.AwaitPodsCreated); err != nil {
			return err
		}
	}
	if err := steps.ForEach(ctx, extensions, r.apply); err != nil {
		return err
	}
	// A chart's workloads are not among these objects. Helm sends them afterwards.
	if r.component.Chart == nil {
		if err := r.waiter.AwaitServing(ctx, stages); err != nil {
			return err
		}
	}
	return steps.Run(ctx,
		steps.Each(stages[manifest.Dependents], r.applyWithImages),
		steps.Each(stages[manifest.Dependents], r.waiter.AwaitReady),
	)
}

// mountedCertificates returns the Certificates whose Secret a workload requires as a volume.
func mountedCertificates(stages manifest.Stages) []manifest.Object {
	required := map[string]bool{}
	for _, owner := range stages[manifest.Workloads] {
		for _, volume := range manifest.Items(owner.PodTemplate(), "spec", "volumes") {
			source, _ := volume["secret"].(map[string]any)
			if name, ok := source["secretName"].(string); ok && source["optional"] != true {
				required[name] = true
			}
		}
	}
	var certificates []manifest.Object
	for _, object := range stages[manifest.Prerequisites] {
		if object.Is(manifest.Certificate) && required[object.Text("spec", "secretName")] {
			certificates = append(certificates, object)
		}
	}
	return certificates
}

func (r *rollout) apply(ctx context.Context, object manifest.Object) error {
	r.markSent(object)
	result, err := r.applier.Apply(ctx, object)
	if err != nil {
		return err
	}
	if result.Changed {
		r.changed.Add(1)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.applied = append(r.applied, r.component.RefTo(object).WithUID(result.UID))
	return nil
}
