package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// Uninstall removes the release, if it is there, and runs its delete hooks.
func (r Release) Uninstall(ctx context.Context, client *kube.Client) error {
	configuration, err := r.connect(client)
	if err != nil {
		return err
	}
	deployed, err := r.wasDeployed(configuration)
	if err != nil {
		return err
	}
	replaceDeletionWait(ctx, configuration, client)
	deleter := &deletingClient{kubeClient: configuration.KubeClient.(kubeClient), ctx: ctx}
	configuration.KubeClient = deleter
	// IgnoreNotFound stays off, since it also ignores a failure to read the release.
	run := action.NewUninstall(configuration)
	run.DeletionPropagation = "foreground"
	run.WaitStrategy = helmkube.StatusWatcherStrategy
	run.WaitOptions = []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	run.Timeout = timeLeft(ctx)
	// If it never was deployed, its hooks have nothing to undo, and they may need what is missing.
	run.DisableHooks = !deployed
	_, err = run.Run(r.Name)
	// A chart that has its own namespace takes the release's records with it.
	if err == nil || strings.Contains(err.Error(), driver.ErrReleaseNotFound.Error()) {
		return nil
	}
	if deleter.failure != nil {
		err = deleter.failure
	}
	return fmt.Errorf("uninstalling the release %s: %w", r.Name, err)
}

// deletingClient is Helm's client for an uninstall. It keeps the reason for a failure, of which
// Helm says only "failed to delete release", and tries again while the cluster is busy.
type deletingClient struct {
	kubeClient
	// ctx is kept because Helm calls its client without one.
	ctx     context.Context
	failure error
}

func (c *deletingClient) Build(manifests io.Reader, validate bool) (helmkube.ResourceList, error) {
	resources, err := c.kubeClient.Build(manifests, validate)
	c.failure = err
	return resources, err
}

func (c *deletingClient) Delete(resources helmkube.ResourceList, policy metav1.DeletionPropagation) (*helmkube.Result, []error) {
	var result *helmkube.Result
	var errs []error
	// When time runs out, the last attempt's errors say more than that.
	_ = kube.Poll(c.ctx, func() (bool, error) {
		result, errs = c.kubeClient.Delete(resources, policy)
		return len(errs) == 0 || slices.ContainsFunc(errs, isLasting), nil
	})
	if len(errs) > 0 {
		c.failure = fmt.Errorf("%d of its %d objects could not be deleted: %w", len(errs), len(resources), errs[0])
	}
	return result, errs
}

func isLasting(err error) bool {
	return !kube.Transient(err) || errors.Is(err, helmkube.ErrNoObjectsVisited)
}
