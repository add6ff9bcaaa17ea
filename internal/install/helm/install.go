package helm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/postrenderer"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
)

const keptRevisions = 10

// inputs returns the value of annotation.InputsLabel. images is a text that changes with the built images.
func (c *Chart) inputs(images string) string {
	return fmt.Sprintf("%.20x", sha256.Sum256(append(slices.Clone(c.digest), images...)))
}

// IsUpToDate reports whether a release was deployed from this chart, with these
// values and images. The objects cannot tell, since charts may make random ones.
func (c *Chart) IsUpToDate(installed *Installed, images string) bool {
	return installed != nil && installed.inputs == c.inputs(images)
}

// deployment is what Helm's install and upgrade both take.
type deployment struct {
	configuration  *action.Configuration
	chart          *chart.Chart
	renderer       postrenderer.PostRenderer
	labels         map[string]string
	forceConflicts bool
}

// Install installs or upgrades the release, and returns its revision.
func (c *Chart) Install(ctx context.Context, client *kube.Client, delegate Delegate, images string, forceConflicts bool) (int, error) {
	configuration, err := c.connectWithWarnings(client, c.fetcher.Warn)
	if err != nil {
		return 0, err
	}
	replaceDeletionWait(ctx, configuration, client)
	return c.deploy(ctx, configuration, delegate, images, forceConflicts)
}

func (c *Chart) deploy(
	ctx context.Context, configuration *action.Configuration, delegate Delegate, images string, forceConflicts bool,
) (int, error) {
	ordered := &orderedClient{kubeClient: configuration.KubeClient.(kubeClient), ctx: ctx, delegate: delegate}
	configuration.KubeClient = ordered
	loaded, err := c.open(ctx)
	if err != nil {
		return 0, err
	}
	if err := c.failPending(configuration); err != nil {
		return 0, err
	}
	renderer, err := c.newRerenderer(ctx, configuration, loaded, ordered)
	if err != nil {
		return 0, err
	}
	deployed, err := c.wasDeployed(configuration)
	if err != nil {
		return 0, err
	}
	run := c.runInstall
	ordered.postEvent = release.HookPostInstall
	if deployed {
		run = c.runUpgrade
		ordered.postEvent = release.HookPostUpgrade
	}
	labels := map[string]string{annotation.InputsLabel: c.inputs(images)}
	done, err := run(ctx, deployment{
		configuration: configuration, chart: loaded, renderer: renderer, labels: labels, forceConflicts: forceConflicts,
	})
	switch {
	case ordered.prepareErr != nil:
		return 0, ordered.prepareErr
	case err != nil && !ordered.rendered && !strings.Contains(err.Error(), "reachability"):
		return 0, c.renderError(err)
	case err != nil:
		return 0, err
	}
	return done.(*release.Release).Version, ordered.finish()
}

// runInstall gives ctx only to Helm's waits. Helm itself would return on cancellation while it goes on working.
func (c *Chart) runInstall(ctx context.Context, d deployment) (any, error) {
	run := action.NewInstall(d.configuration)
	run.ReleaseName = c.Name
	run.Namespace = c.Namespace
	run.Labels = d.labels
	run.PostRenderer = d.renderer
	run.ForceConflicts = d.forceConflicts
	run.WaitStrategy = helmkube.StatusWatcherStrategy
	run.WaitOptions = []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	run.Timeout = timeLeft(ctx)
	run.SkipCRDs = true // The caller applies them, so that they are upgraded too.
	run.Replace = true
	run.ServerSideApply = true
	run.DisableOpenAPIValidation = true
	run.TakeOwnership = true // Delegate.Prepare has refused what is someone else's.
	return run.RunWithContext(context.WithoutCancel(ctx), d.chart, c.values)
}

// runUpgrade treats ctx and ownership as runInstall does.
func (c *Chart) runUpgrade(ctx context.Context, d deployment) (any, error) {
	run := action.NewUpgrade(d.configuration)
	run.Namespace = c.Namespace
	run.Labels = d.labels
	run.PostRenderer = d.renderer
	run.ForceConflicts = d.forceConflicts
	run.WaitStrategy = helmkube.StatusWatcherStrategy
	run.WaitOptions = []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	run.Timeout = timeLeft(ctx)
	run.MaxHistory = keptRevisions
	run.ResetValues = true
	run.DisableOpenAPIValidation = true
	run.TakeOwnership = true
	return run.RunWithContext(context.WithoutCancel(ctx), c.Name, d.chart, c.values)
}

// failPending marks as failed a revision that a killed run left under way. Helm would refuse to touch it.
func (r Release) failPending(configuration *action.Configuration) error {
	last, err := r.last(configuration)
	if err != nil || last == nil {
		return err
	}
	if !last.Info.Status.IsPending() && last.Info.Status != common.StatusUninstalling {
		return nil
	}
	last.SetStatus(common.StatusFailed, "interrupted")
	return configuration.Releases.Update(last)
}
