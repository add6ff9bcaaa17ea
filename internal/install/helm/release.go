package helm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// inputsLabel holds a hash of all that a release was rendered from.
	inputsLabel   = "seatrial/inputs"
	keptRevisions = 10
)

// Installed is the latest revision of a release.
type Installed struct {
	// Objects are without the hooks.
	Objects []*unstructured.Unstructured
	inputs  string
}

func (r Release) last(configuration *action.Configuration) (*release.Release, error) {
	last, err := configuration.Releases.Last(r.Name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the release %s: %w", r.Name, err)
	}
	return last.(*release.Release), nil
}

// Find returns nil if the cluster has no such release.
func (r Release) Find(client *kube.Client) (*Installed, error) {
	configuration, err := r.connect(client)
	if err != nil {
		return nil, err
	}
	last, err := r.last(configuration)
	if last == nil {
		return nil, err
	}
	found := &Installed{}
	if last.Info.Status == common.StatusDeployed {
		found.inputs = last.Labels[inputsLabel]
	}
	found.Objects, err = parseObjects(last.Manifest)
	return found, err
}

// Disown strikes objects from the release's records, so that Helm leaves them alone.
func (r Release) Disown(client *kube.Client, leaves func(*unstructured.Unstructured) bool) error {
	configuration, err := r.connect(client)
	if err != nil {
		return err
	}
	history, err := configuration.Releases.History(r.Name)
	for i := 0; err == nil && i < len(history); i++ {
		revision := history[i].(*release.Release)
		objects, _ := parseObjects(revision.Manifest)
		revision.Manifest = formatObjects(slices.DeleteFunc(objects, leaves))
		err = configuration.Releases.Update(revision)
	}
	return err
}

func (c *Chart) inputs(images string) string {
	return fmt.Sprintf("%.20x", sha256.Sum256(append(slices.Clone(c.digest), images...)))
}

// Current reports whether a release was deployed from this chart, with these
// values and images. The objects cannot tell, since charts may make random ones.
func (c *Chart) Current(installed *Installed, images string) bool {
	return installed != nil && installed.inputs == c.inputs(images)
}

// Install installs or upgrades the release, and returns its revision.
func (c *Chart) Install(ctx context.Context, client *kube.Client, installer Installer, images string, force bool) (int, error) {
	configuration, err := c.connectWithWarnings(client, c.fetcher.Warn)
	if err != nil {
		return 0, err
	}
	steering := &steered{Client: configuration.KubeClient.(*helmkube.Client), ctx: ctx, installer: installer}
	configuration.KubeClient = steering
	loaded, err := c.open(ctx)
	if err != nil {
		return 0, err
	}
	if err := c.abandonPending(configuration); err != nil {
		return 0, err
	}
	renderer, err := c.verbatim(ctx, configuration, loaded, steering)
	if err != nil {
		return 0, err
	}
	// Helm would return on cancellation while it goes on working, so only its waits get ctx.
	whole, labels, waits := context.WithoutCancel(ctx), map[string]string{inputsLabel: c.inputs(images)}, []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	var done any
	if _, neverDeployed := configuration.Releases.Deployed(c.Name); neverDeployed != nil {
		steering.postEvent = release.HookPostInstall
		run := action.NewInstall(configuration)
		run.ReleaseName, run.Namespace, run.Labels, run.PostRenderer = c.Name, c.Namespace, labels, renderer
		run.WaitStrategy, run.WaitOptions, run.Timeout = helmkube.StatusWatcherStrategy, waits, timeLeft(ctx)
		run.SkipCRDs, run.Replace, run.ServerSideApply, run.ForceConflicts, run.DisableOpenAPIValidation = true, true, true, force, true
		run.TakeOwnership = true // Admit has decided.
		done, err = run.RunWithContext(whole, loaded, c.values)
	} else {
		steering.postEvent = release.HookPostUpgrade
		run := action.NewUpgrade(configuration)
		run.Namespace, run.Labels, run.PostRenderer, run.MaxHistory = c.Namespace, labels, renderer, keptRevisions
		run.WaitStrategy, run.WaitOptions, run.Timeout = helmkube.StatusWatcherStrategy, waits, timeLeft(ctx)
		run.ResetValues, run.ForceConflicts, run.DisableOpenAPIValidation = true, force, true
		run.TakeOwnership = true
		done, err = run.RunWithContext(whole, c.Name, loaded, c.values)
	}
	switch {
	case steering.refusal != nil:
		return 0, steering.refusal
	case err != nil && !steering.reached && !strings.Contains(err.Error(), "reachability"):
		return 0, c.renderError(err)
	case err != nil:
		return 0, err
	}
	return done.(*release.Release).Version, steering.finish()
}

// abandonPending marks as failed what a killed run left under way. Helm would refuse to touch it.
func (r Release) abandonPending(configuration *action.Configuration) error {
	last, err := r.last(configuration)
	if last == nil || !last.Info.Status.IsPending() && last.Info.Status != common.StatusUninstalling {
		return err
	}
	last.SetStatus(common.StatusFailed, "interrupted")
	return configuration.Releases.Update(last)
}

func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	// A little longer, so that it is ctx that ends a wait.
	return time.Until(deadline) + time.Second
}

// Uninstall removes the release with its hooks for that, if it is there.
func (r Release) Uninstall(ctx context.Context, client *kube.Client) error {
	configuration, err := r.connect(client)
	if err != nil {
		return err
	}
	run := action.NewUninstall(configuration)
	run.IgnoreNotFound, run.DeletionPropagation = true, "foreground"
	run.WaitStrategy, run.WaitOptions, run.Timeout = helmkube.StatusWatcherStrategy, []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}, timeLeft(ctx)
	// What its hooks would undo has not happened, and they may need what is missing.
	_, neverDeployed := configuration.Releases.Deployed(r.Name)
	run.DisableHooks = neverDeployed != nil
	// A chart that has its own namespace takes the release's records with it.
	if _, err := run.Run(r.Name); err != nil && !strings.Contains(err.Error(), driver.ErrReleaseNotFound.Error()) {
		return fmt.Errorf("uninstalling the release %s: %w", r.Name, err)
	}
	return nil
}
