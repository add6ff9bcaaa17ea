package helm

import (
	"context"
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

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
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
	}
	if err != nil {
		return nil, fmt.Errorf("reading the release %s: %w", r.Name, err)
	}
	return last.(*release.Release), nil
}

func (r Release) wasDeployed(configuration *action.Configuration) bool {
	_, err := configuration.Releases.Deployed(r.Name)
	return err == nil
}

// Find returns the release's latest revision, or nil if the cluster has no such release.
func (r Release) Find(client *kube.Client) (*Installed, error) {
	configuration, err := r.connect(client)
	if err != nil {
		return nil, err
	}
	last, err := r.last(configuration)
	if err != nil || last == nil {
		return nil, err
	}
	found := &Installed{}
	if last.Info.Status == common.StatusDeployed {
		found.inputs = last.Labels[annotation.InputsLabel]
	}
	found.Objects, err = parseObjects(last.Manifest)
	return found, err
}

// Orphan takes objects out of the release's stored revisions, so that Helm leaves them alone.
func (r Release) Orphan(client *kube.Client, isOrphan func(*unstructured.Unstructured) bool) error {
	configuration, err := r.connect(client)
	if err != nil {
		return err
	}
	history, err := configuration.Releases.History(r.Name)
	if err != nil {
		return err
	}
	for _, stored := range history {
		revision := stored.(*release.Release)
		objects, _ := parseObjects(revision.Manifest)
		revision.Manifest = formatObjects(slices.DeleteFunc(objects, isOrphan))
		if err := configuration.Releases.Update(revision); err != nil {
			return err
		}
	}
	return nil
}

func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	// A little longer, so that it is ctx that ends a wait.
	return time.Until(deadline) + time.Second
}

// Uninstall removes the release, if it is there, and runs its delete hooks.
func (r Release) Uninstall(ctx context.Context, client *kube.Client) error {
	configuration, err := r.connect(client)
	if err != nil {
		return err
	}
	run := action.NewUninstall(configuration)
	run.IgnoreNotFound = true
	run.DeletionPropagation = "foreground"
	run.WaitStrategy = helmkube.StatusWatcherStrategy
	run.WaitOptions = []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	run.Timeout = timeLeft(ctx)
	// If it never was deployed, its hooks have nothing to undo, and they may need what is missing.
	run.DisableHooks = !r.wasDeployed(configuration)
	// A chart that has its own namespace takes the release's records with it.
	if _, err := run.Run(r.Name); err != nil && !strings.Contains(err.Error(), driver.ErrReleaseNotFound.Error()) {
		return fmt.Errorf("uninstalling the release %s: %w", r.Name, err)
	}
	return nil
}
