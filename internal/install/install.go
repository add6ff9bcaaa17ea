// Package install installs a project's components on a cluster, and removes them. It is a facade over its parts:
//
//   - plan renders and orders the components without a cluster, with kustomize, helm and certmanager as sources.
//   - rollout installs one component: apply sends its objects, and readiness waits for them.
//   - inventory records what was installed, and prunes and removes it.
//   - users gives limited users their credentials and roles.
//
// The parts share manifest (what an object means), lookup (finding it in a cluster), steps and progress.
package install

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/install/inventory"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/install/rollout"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/secret"
)

// Plan is a project's components, in the order in which they are installed.
type Plan = plan.Plan

// RenderOptions say what is known of the cluster that a plan is for.
type RenderOptions = plan.Options

// Render reads every component's objects, and orders the components. It needs no cluster.
func Render(ctx context.Context, project *config.Config, fetcher fetch.Fetcher, options RenderOptions) (Plan, error) {
	return plan.Render(ctx, project, fetcher, options)
}

// ObjectsOf returns what a component of a project has applied, released or patched or, with
// no name, what any has. A cluster-wide object may come with a namespace.
func ObjectsOf(ctx context.Context, client *kube.Client, owner, component string) ([]corev1.ObjectReference, error) {
	return inventory.ObjectsOf(ctx, client, owner, component)
}

// Installer installs a project's components on one cluster, and removes them.
type Installer struct {
	Client *kube.Client
	// Owner tells the project from others on the cluster.
	Owner string
	// Images returns the built images, once the cluster can run them. Whatever
	// needs no image is installed meanwhile.
	Images      func(context.Context) (imageset.Set, error)
	CertManager cluster.CertManager
	// Dir and Env are for the components' commands.
	Dir string
	Env []string
	// Undo has the undo command of each component that has one. These are never
	// read from the cluster, whose other users could then run code on this machine.
	Undo map[string]string
	// ForceConflicts takes fields over from other managers.
	ForceConflicts bool
	// FastPath shortens the waits for replaced pods and for changed volumes.
	FastPath bool
	// Stubs are the images whose containers run nothing.
	Stubs   config.Stubs
	Secrets *secret.Set
	Emit    event.Sink
}

// Installed reports whether the cluster has anything of the project's.
func (i *Installer) Installed(ctx context.Context) (bool, error) {
	record, err := inventory.Open(ctx, i.Client, i.Owner)
	if err != nil {
		return false, err
	}
	return !record.IsEmpty(), nil
}

// Install installs each component as soon as those before it are ready, and then prunes
// what has left the plan. What is already as planned stays untouched. It returns the names
// of the components that are ready, even if another has failed.
func (i *Installer) Install(ctx context.Context, p Plan) ([]string, error) {
	record, err := inventory.Open(ctx, i.Client, i.Owner)
	if err != nil {
		return nil, err
	}
	if !p.RunsCertManager() {
		if err := i.CertManager.StopCertManager(ctx); err != nil {
			return nil, err
		}
	}
	remover := i.remover(record)
	if err := remover.PrepareFor(ctx, p); err != nil {
		return nil, err
	}
	options := rollout.Options{
		Client:           i.Client,
		Plan:             p,
		Record:           record,
		Owner:            i.Owner,
		StartCertManager: i.CertManager.StartCertManager,
		Shell:            i.shell(),
		ForceConflicts:   i.ForceConflicts,
		FastPath:         i.FastPath,
		Stubs:            i.Stubs,
		Secrets:          i.Secrets,
		Emit:             i.Emit,
	}
	ready, err := inDependencyOrder(ctx, p, func(ctx context.Context, component plan.Component) error {
		return i.installComponent(ctx, options, component)
	})
	if err != nil {
		return ready, err
	}
	return ready, remover.Prune(ctx, p)
}

func (i *Installer) installComponent(ctx context.Context, options rollout.Options, component plan.Component) error {
	if !component.MayUseImages() {
		return rollout.Run(ctx, options, component, nil)
	}
	images, err := i.Images(ctx)
	if err != nil {
		return err
	}
	return rollout.Run(ctx, options, component, images)
}

// Uninstall removes all that the project created on the cluster, in reverse, and
// undoes its changes to the rest. It reports whether there was anything.
func (i *Installer) Uninstall(ctx context.Context) (bool, error) {
	record, err := inventory.Open(ctx, i.Client, i.Owner)
	if err != nil {
		return false, err
	}
	found := !record.IsEmpty()
	if err := i.remover(record).RemoveAll(ctx); err != nil {
		return found, err
	}
	// The objects are gone, so the record goes even if cert-manager does not stop.
	return found, errors.Join(i.CertManager.StopCertManager(ctx), record.Clear(ctx))
}

func (i *Installer) shell() rollout.Shell { return rollout.Shell{Dir: i.Dir, Env: i.Env, Emit: i.Emit} }

func (i *Installer) remover(record *inventory.Record) inventory.Remover {
	return inventory.Remover{Client: i.Client, Record: record, Undo: i.Undo, Shell: i.shell().Run, Emit: i.Emit}
}
