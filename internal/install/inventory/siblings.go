package inventory

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/plan"
)

// A record's siblings are those of the other installs from a folder of the same path: from other machines, and from
// other runs. They may be the same project or a different one. What several have is removed with the last of them.

// ReadSiblings makes the record take its siblings into account. The caller must keep other commands from changing them.
func (r *Record) ReadSiblings(ctx context.Context) error {
	list, err := r.secrets.List(ctx, metav1.ListOptions{FieldSelector: "type=" + secretType})
	if err != nil {
		return fmt.Errorf("cannot read what other machines have installed: %w", err)
	}
	r.siblings = nil
	for _, stored := range list.Items {
		id, isSibling := ParseID(r.id.Project, stored.Name)
		if !isSibling || id == r.id {
			continue
		}
		sibling := &Record{secrets: r.secrets, id: id}
		if err := sibling.decode(&stored); err != nil {
			return err
		}
		r.siblings = append(r.siblings, sibling)
	}
	return nil
}

// Siblings returns what ReadSiblings has read.
func (r *Record) Siblings() []*Record { return r.siblings }

// SiblingFieldManagers returns the FieldManager of each sibling.
func (r *Record) SiblingFieldManagers() []string {
	var managers []string
	for _, sibling := range r.siblings {
		managers = append(managers, sibling.FieldManager())
	}
	return managers
}

// CreatedOrShares reports whether this install or a sibling created an object.
func (r *Record) CreatedOrShares(ref manifest.Ref) bool {
	return r.Created(ref) || slices.ContainsFunc(r.siblings, func(sibling *Record) bool { return sibling.Created(ref) })
}

// FitsIn reports whether a plan has all that the record lists, other than in the component named ignored.
// The record is then taken to be that of the same project.
func (r *Record) FitsIn(p plan.Plan, ignored string) bool {
	return !r.anyEntry(func(e *entry) bool { return e.Name != ignored && !obsolete(p, *e).isEmpty() })
}

// HasComponent reports whether the record lists a component of this name.
func (r *Record) HasComponent(name string) bool {
	return r.anyEntry(func(e *entry) bool { return e.Name == name })
}

func (r *Record) siblingEntries() []*entry {
	var entries []*entry
	for _, sibling := range r.siblings {
		entries = append(entries, sibling.entries...)
	}
	return entries
}

// exclusive returns the parts of entries that no sibling has.
func (r *Record) exclusive(entries []*entry) []*entry {
	var parts []*entry
	for _, e := range entries {
		part := *e
		for _, theirs := range r.siblingEntries() {
			part.subtract(theirs)
		}
		parts = append(parts, &part)
	}
	return parts
}

// subtract leaves preexisting objects in, since the API server keeps a field for as long as any manager has it.
func (e *entry) subtract(theirs *entry) {
	e.Created = except(e.Created, func(ours manifest.Ref) bool {
		return slices.ContainsFunc(theirs.Created, func(ref manifest.Ref) bool {
			return ref.Same(ours) && (ref.UID == ours.UID || ref.UID == "" || ours.UID == "")
		})
	})
	e.Hooks = without(e.Hooks, theirs.Hooks)
	if e.Release != nil && theirs.hasRelease(*e.Release) {
		e.Release = nil
	}
	if theirs.Name != e.Name {
		return
	}
	e.Patched = except(e.Patched, theirs.hasPatched)
	if theirs.Ran != nil {
		e.Ran = nil
	}
}

func (e *entry) hasPatched(object patched) bool {
	return slices.ContainsFunc(e.Patched, func(ours patched) bool { return ours.UID == object.UID })
}

// shareWithSiblings copies what the siblings know of the plan's releases, patches and commands.
// Objects need no copying: each is recorded as it is applied.
func (r Remover) shareWithSiblings(ctx context.Context, p plan.Plan) error {
	for _, component := range p {
		for _, theirs := range r.Record.siblingEntries() {
			shared, err := r.sharedPart(component, theirs)
			if err != nil {
				return err
			}
			if shared.isEmpty() {
				continue
			}
			if err := r.Record.For(component.Name, component.Timeout).update(ctx, shared.fillGapsOf); err != nil {
				return err
			}
		}
	}
	return nil
}

// sharedPart returns the part of a sibling's entry that a component has too.
func (r Remover) sharedPart(component plan.Component, theirs *entry) (entry, error) {
	var shared entry
	if theirs.Name == component.Name {
		shared.Patched = only(theirs.Patched, func(object patched) bool { return component.Has(object.Ref) })
		if component.Run != "" {
			shared.Ran = theirs.Ran
		}
	}
	if component.Chart == nil || !theirs.hasRelease(component.Chart.Release) {
		return shared, nil
	}
	installed, err := theirs.findRelease(r.Client)
	if err != nil {
		return entry{}, err
	}
	// An upgrade to a different chart would delete all the objects of theirs.
	if installed != nil && installed.ChartName == component.Chart.ChartName {
		shared.Release = theirs.Release
		shared.Hooks = theirs.Hooks
	}
	return shared, nil
}

func (e entry) fillGapsOf(ours *entry) {
	ours.Patched = slices.Concat(ours.Patched, except(e.Patched, ours.hasPatched))
	ours.Hooks = union(e.Hooks, ours.Hooks)
	if ours.Release == nil {
		ours.Release = e.Release
	}
	if ours.Ran == nil {
		ours.Ran = e.Ran
	}
}
