package inventory

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/plan"
)

// detachedPrefix starts the name of an entry for a Helm release that has left the plan. No component can have such a name.
const detachedPrefix = "release "

// PrepareFor runs before any component of a plan is installed. It takes the objects that have moved to
// another component out of their Helm release, which would delete them. It also undoes the commands that
// have left the plan, since they may have come back under another name.
func (r Remover) PrepareFor(ctx context.Context, p plan.Plan) error {
	var commands []*entry
	for _, e := range slices.Clone(r.Record.entries) {
		if obsolete(p, *e).Ran != nil {
			commands = append(commands, &entry{Name: e.Name, Timeout: e.Timeout, Ran: e.Ran})
		}
		if err := r.orphanMovedObjects(ctx, p, e); err != nil {
			return err
		}
	}
	if err := r.remove(ctx, "undo", commands); err != nil {
		return err
	}
	return r.shareWithSiblings(ctx, p)
}

func (r Remover) orphanMovedObjects(ctx context.Context, p plan.Plan, e *entry) error {
	installed, err := e.findRelease(r.Client)
	if err != nil || installed == nil {
		return err
	}
	release := *e.Release
	moved := movedObjects(p, release, installed.Objects)
	err = r.Record.update(ctx, func() {
		e.Created = union(e.Created, moved)
		if !p.HasRelease(release) && !strings.HasPrefix(e.Name, detachedPrefix) {
			r.Record.entries = append(r.Record.entries, e.detachRelease())
		}
	})
	if err != nil || len(moved) == 0 {
		return err
	}
	return release.Orphan(r.Client, func(object *unstructured.Unstructured) bool { return release.RefTo(object).In(moved) })
}

// movedObjects returns those of a release's objects that the plan has elsewhere.
func movedObjects(p plan.Plan, release helm.Release, objects []*unstructured.Unstructured) []manifest.Ref {
	var moved []manifest.Ref
	for _, object := range objects {
		ref := release.RefTo(object)
		stays := slices.ContainsFunc(p, func(c plan.Component) bool {
			return c.Chart != nil && c.Chart.Release == release && c.Releases(ref)
		})
		if !stays && !helm.IsKept(object) && p.Creates(ref) {
			moved = append(moved, ref)
		}
	}
	return moved
}

// detachRelease moves the release to a new entry. It is then pruned, and the component can have another.
func (e *entry) detachRelease() *entry {
	name := detachedPrefix + e.Release.Namespace + "/" + e.Release.Name
	detached := &entry{Name: name, Timeout: e.Timeout, Release: e.Release, Hooks: e.Hooks}
	e.Release = nil
	e.Hooks = nil
	return detached
}

// Prune removes what the record has and the plan does not. It runs once every component is installed.
func (r Remover) Prune(ctx context.Context, p plan.Plan) error {
	var leaving []*entry
	for _, e := range r.Record.entries {
		if part := obsolete(p, *e); !part.isEmpty() {
			leaving = append(leaving, &part)
		}
	}
	if err := r.remove(ctx, "prune", leaving); err != nil {
		return err
	}
	var staying []*entry
	for _, component := range p {
		if e := r.Record.current(p, component); !e.isEmpty() {
			staying = append(staying, &e)
		}
	}
	return r.Record.update(ctx, func() { r.Record.entries = staying })
}

// obsolete returns the part of an entry that the plan no longer has.
func obsolete(p plan.Plan, e entry) entry {
	isNeeded := func(ref manifest.Ref) bool {
		return p.Creates(ref) || slices.ContainsFunc(p, func(c plan.Component) bool { return c.UsesNamespace(ref) })
	}
	e.Created = except(e.Created, isNeeded)
	e.Preexisting = except(e.Preexisting, isNeeded)
	e.Hooks = except(e.Hooks, func(ref manifest.Ref) bool {
		return slices.ContainsFunc(p, func(c plan.Component) bool { return c.Renders(ref) })
	})
	if e.Release != nil && p.HasRelease(*e.Release) {
		e.Release = nil
		e.Hooks = nil
	}
	if at := p.Index(e.Name); at >= 0 {
		e.Patched = except(e.Patched, func(earlier patched) bool { return p[at].Has(earlier.Ref) })
		if p[at].Run != "" {
			e.Ran = nil
		}
	}
	return e
}

// current returns the entry that a component of the plan has after pruning.
func (r *Record) current(p plan.Plan, component plan.Component) entry {
	e := r.entryOf(component.Name)
	e.Name = component.Name
	e.Timeout = component.Timeout
	e.Release = nil
	e.Preexisting = only(e.Preexisting, component.Has)
	e.Created = only(e.Created, component.Has)
	for _, earlier := range r.entries {
		// The release may have been another component's.
		if component.Chart != nil && earlier.hasRelease(component.Chart.Release) {
			e.Release = &component.Chart.Release
			e.Hooks = union(e.Hooks, earlier.Hooks)
		}
		// A namespace that is still in use stays the project's, although no component declares it.
		for _, ref := range only(earlier.Created, component.UsesNamespace) {
			if !slices.ContainsFunc(p, func(c plan.Component) bool { return c.Has(ref) }) {
				e.Created = union(e.Created, []manifest.Ref{ref})
			}
		}
	}
	return e
}
