package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	semantic "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/project/input"
)

// checkVersion refuses what a cluster of that version is sure to refuse.
func (c Component) checkVersion(kubernetes string, apiServerFlags []string) error {
	if c.Chart != nil {
		return c.Chart.CheckKubeVersion(kubernetes)
	}
	// Two flags with this ending make the API server serve later versions of a resource.
	if slices.ContainsFunc(apiServerFlags, func(flag string) bool { return strings.Contains(flag, "emulation-forward-compatible") }) {
		return nil
	}
	for _, object := range c.Objects {
		kind := object.GroupVersionKind()
		if since := introducedAfter(kubernetes, kind); since != nil {
			return input.Errorf(object.At, "Kubernetes %s has no kind %s in %s; that is new in v%s",
				kubernetes, kind.Kind, kind.GroupVersion(), since)
		}
	}
	return nil
}

// introducedAfter returns the version that brought a built-in kind, if that is later than kubernetes, and otherwise nil.
func introducedAfter(kubernetes string, kind schema.GroupVersionKind) *semantic.Version {
	cluster, err := semantic.ParseGeneric(kubernetes)
	if err != nil {
		return nil
	}
	typed, _ := scheme.Scheme.New(kind) // A custom resource has no lifecycle here.
	lifecycle, known := typed.(interface{ APILifecycleIntroduced() (major, minor int) })
	if !known {
		return nil
	}
	major, minor := lifecycle.APILifecycleIntroduced()
	if since := semantic.MajorMinor(uint(major), uint(minor)); cluster.LessThan(since) {
		return since
	}
	return nil
}
