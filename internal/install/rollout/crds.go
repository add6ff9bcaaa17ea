package rollout

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/install/steps"
)

// installBuiltInCRDs installs those that the cluster lacks. The cluster's own are not even recorded, so nothing changes or removes them.
func (r *rollout) installBuiltInCRDs(ctx context.Context) (string, error) {
	var mu sync.Mutex
	var foreign []string
	err := steps.ForEach(ctx, r.component.Objects, func(ctx context.Context, crd manifest.Object) error {
		_, isOurs, err := r.ownershipOf(ctx, crd)
		if err != nil || isOurs {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		foreign = append(foreign, crd.GetName())
		return nil
	})
	if err != nil {
		return "", err
	}
	r.component.Objects = slices.DeleteFunc(slices.Clone(r.component.Objects), func(crd manifest.Object) bool {
		return slices.Contains(foreign, crd.GetName())
	})
	if len(foreign) == 0 {
		return r.installObjects(ctx)
	}
	if len(r.component.Objects) == 0 {
		return "the cluster's own are used", nil
	}
	detail, err := r.installObjects(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, beside %s of the cluster's own", detail, progress.Count(len(foreign), "CRD")), nil
}
