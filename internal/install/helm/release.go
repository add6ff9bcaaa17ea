package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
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
	// ChartName is the name in Chart.yaml.
	ChartName string
	inputs    string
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

func (r Release) wasDeployed(configuration *action.Configuration) (bool, error) {
	_, err := configuration.Releases.Deployed(r.Name)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading the release %s: %w", r.Name, err)
	}
	return true, nil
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
	found := &Installed{ChartName: last.Chart.Name()}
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
