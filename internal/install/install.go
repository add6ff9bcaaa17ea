// Package install installs a project's components on a cluster, and removes them. It is a facade over its parts:
//
//   - plan renders and orders the components without a cluster, with kustomize, helm and certmanager as sources.
//   - rollout installs one component: apply sends its objects, and readiness waits for them.
//   - inventory records what was installed, and prunes and removes it.
//   - lease keeps installs on a shared cluster apart.
//   - users gives limited users their credentials and roles.
//
// The parts share manifest (what an object means), lookup (finding it in a cluster), steps and progress.
package install

import (
	"context"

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

// MaxRequests is how many requests an Installer's client should have in flight. An install sends each stage's objects
// at once, and thousands of requests would fill the API server's queues, which other users of the cluster need too.
const MaxRequests = 32

// ID tells one install from the others on a cluster.
type ID = inventory.ID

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
func ObjectsOf(ctx context.Context, client *kube.Client, id ID, component string) ([]corev1.ObjectReference, error) {
	return inventory.ObjectsOf(ctx, client, id, component)
}

// Installer installs a project's components on one cluster, and removes them.
type Installer struct {
	Client *kube.Client
	ID     ID
	// Sharing is nil for a cluster that seatrial has made.
	Sharing *Sharing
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
	record, err := inventory.Open(ctx, i.Client, i.ID)
	if err != nil {
		return false, err
	}
	return !record.IsEmpty(), nil
}

// Install installs each component as soon as those before it are ready, and then prunes
// what has left the plan. What is already as planned stays untouched. It returns the names
// of the components that are ready, even if another has failed.
func (i *Installer) Install(ctx context.Context, p Plan) (ready []string, err error) {
	err = i.withLock(ctx, func(ctx context.Context) error {
		ready, err = i.install(ctx, p)
		return err
	})
	return ready, err
}

func (i *Installer) install(ctx context.Context, p Plan) ([]string, error) {
	record, err := i.openRecord(ctx, i.ID)
	if err != nil {
		return nil, err
	}
	if err := i.migrate(ctx, record, p); err != nil {
		return nil, err
	}
	i.noteSiblings(record)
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

// Uninstall removes all that the project created on the cluster, in reverse, and undoes its changes
// to the rest. others is nil to leave all other installs. It reports whether there was anything.
func (i *Installer) Uninstall(ctx context.Context, others *Others) (found bool, err error) {
	err = i.withLock(ctx, func(ctx context.Context) error {
		found, err = i.uninstall(ctx, others)
		return err
	})
	return found, err
}

func (i *Installer) uninstall(ctx context.Context, others *Others) (bool, error) {
	found, err := i.remove(ctx, i.ID)
	if err != nil {
		return found, err
	}
	if i.Sharing != nil && others != nil {
		record, err := i.openRecord(ctx, i.ID)
		if err != nil {
			return found, err
		}
		foundOthers, err := i.uninstallOthers(ctx, record, *others, found)
		found = found || foundOthers
		if err != nil {
			return found, err
		}
		if err := record.ReadSiblings(ctx); err == nil {
			i.noteSiblings(record)
		}
	}
	return found, i.CertManager.StopCertManager(ctx)
}

// remove undoes one install, and reports whether it had anything.
func (i *Installer) remove(ctx context.Context, id ID) (bool, error) {
	record, err := i.openRecord(ctx, id)
	if err != nil {
		return false, err
	}
	found := !record.IsEmpty()
	if err := i.remover(record).RemoveAll(ctx); err != nil {
		return found, err
	}
	return found, record.Clear(ctx)
}

func (i *Installer) shell() rollout.Shell { return rollout.Shell{Dir: i.Dir, Env: i.Env, Emit: i.Emit} }

func (i *Installer) remover(record *inventory.Record) inventory.Remover {
	return inventory.Remover{Client: i.Client, Record: record, Undo: i.Undo, Shell: i.shell().Run, Emit: i.Emit}
}
