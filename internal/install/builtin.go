package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/certmanager"
)

// standInLimit bounds the wait for pods that a cluster's policy may refuse.
const standInLimit = 15 * time.Second

// renderCertManager gives a component the objects of the built-in cert-manager.
func (c *Component) renderCertManager() error {
	crds, err := certmanager.CRDs()
	if err != nil {
		return err
	}
	standIns, err := certmanager.StandIns()
	if err != nil {
		return err
	}
	c.Objects = append(c.wrap(crds), bareNamespace(certmanager.Namespace, c.At))
	c.standIns = c.wrap(standIns)
	return nil
}

// shareCertManagerNamespace has the built-in cert-manager apply its namespace as
// another component declares it. Otherwise each would undo the other's labels.
func (p Plan) shareCertManagerNamespace() {
	builtIn := slices.IndexFunc(p, Component.runsCertManager)
	if builtIn < 0 {
		return
	}
	isNamespace := func(o Object) bool { return o.is(kindNamespace) && o.GetName() == certmanager.Namespace }
	own := slices.IndexFunc(p[builtIn].Objects, isNamespace)
	for i, other := range p {
		if declared := slices.IndexFunc(other.Objects, isNamespace); declared >= 0 && i != builtIn && !other.Patch {
			p[builtIn].Objects[own] = other.Objects[declared]
		}
	}
}

// installCertManager applies the objects while the process starts, which takes longer.
func (r *rollout) installCertManager(ctx context.Context, definitions []Object) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.CertManager.StartCertManager(groupCtx) })
	group.Go(func() error {
		if err := r.applyInStages(groupCtx, split(definitions)); err != nil {
			return err
		}
		// Certificates are issued without the stand-ins, so their failure is only a warning.
		if err := r.installStandIns(groupCtx); err != nil && groupCtx.Err() == nil {
			r.Emit(event.Warning{Text: fmt.Sprintf("the built-in cert-manager works, but not all its Deployments and roles do: %v", err)})
		}
		return nil
	})
	err := group.Wait()
	return cmp.Or(err, r.identify(ctx))
}

func (r *rollout) installStandIns(ctx context.Context) error {
	objects := copyObjects(r.component.standIns)
	if err := r.claim(ctx, objects); err != nil {
		return err
	}
	// What someone else made under one of these names is left as it is.
	objects = slices.DeleteFunc(objects, func(o Object) bool { return o.borrowed })
	limited, cancel := context.WithTimeoutCause(ctx, standInLimit, errTimedOut)
	defer cancel()
	return r.runSteps(limited, []step{{r.apply, objects}, {r.awaitReady, split(objects)[workload]}})
}
