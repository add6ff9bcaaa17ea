package install

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/install/helm"
)

// prune removes what the record has and the plan does not.
func (i *Installer) prune(ctx context.Context, plan Plan) error {
	var leaving, staying []*installedComponent
	for _, entry := range i.record.Components {
		if left := plan.leftOf(*entry); !left.empty() {
			leaving = append(leaving, &left)
		}
	}
	if err := i.remove(ctx, "prune", leaving); err != nil {
		return err
	}
	for _, component := range plan {
		entry := i.record.of(component.Name)
		// The release may have been another component's.
		if entry.Name, entry.Release = component.Name, nil; component.chart != nil && i.record.hasRelease(component.chart.Release) {
			entry.Release = &component.chart.Release
			for _, earlier := range i.record.Components {
				if earlier.Release != nil && *earlier.Release == *entry.Release {
					entry.Hooks = union(entry.Hooks, earlier.Hooks)
				}
			}
		}
		entry.Timeout, entry.Borrowed = component.Timeout, slices.DeleteFunc(slices.Clone(entry.Borrowed), func(ref objectRef) bool { return !component.has(ref) })
		entry.Created = slices.DeleteFunc(slices.Clone(entry.Created), func(ref objectRef) bool { return !component.has(ref) })
		// A namespace that is still in use stays ours, although no component declares it.
		for _, earlier := range i.record.Components {
			for _, ref := range earlier.Created {
				if component.livesIn(ref) && !slices.ContainsFunc(plan, func(c Component) bool { return c.has(ref) }) {
					entry.Created = union(entry.Created, []objectRef{ref})
				}
			}
		}
		if !entry.empty() {
			staying = append(staying, &entry)
		}
	}
	return i.record.change(ctx, func() { i.record.Components = staying })
}

// leftOf returns the part of an entry that the plan no longer has.
func (p Plan) leftOf(entry installedComponent) installedComponent {
	planned := func(ref objectRef) bool {
		return slices.ContainsFunc(p, func(c Component) bool { return !c.Patch && c.has(ref) || c.releases(ref) || c.livesIn(ref) })
	}
	entry.Created = slices.DeleteFunc(slices.Clone(entry.Created), planned)
	entry.Borrowed = slices.DeleteFunc(slices.Clone(entry.Borrowed), planned)
	entry.Hooks = slices.DeleteFunc(slices.Clone(entry.Hooks), func(ref objectRef) bool {
		return slices.ContainsFunc(p, func(c Component) bool {
			return slices.ContainsFunc(c.all(), func(object Object) bool { return c.refTo(object).same(ref) })
		})
	})
	if entry.Release != nil && p.hasRelease(*entry.Release) {
		entry.Release, entry.Hooks = nil, nil
	}
	if at := slices.IndexFunc(p, func(c Component) bool { return c.Name == entry.Name }); at >= 0 {
		entry.Patched = slices.DeleteFunc(slices.Clone(entry.Patched), func(earlier patched) bool { return p[at].has(earlier.objectRef) })
		if p[at].Run != "" {
			entry.Ran = nil
		}
	}
	return entry
}

func (p Plan) hasRelease(release helm.Release) bool {
	return slices.ContainsFunc(p, func(c Component) bool { return c.chart != nil && c.chart.Release == release })
}

func (c Component) has(ref objectRef) bool {
	same := func(object Object) bool { return c.refTo(object).same(ref) }
	return slices.ContainsFunc(c.Objects, same) || slices.ContainsFunc(c.standIns, same)
}

func (c Component) livesIn(namespace objectRef) bool {
	return namespace.object().is(kindNamespace) && slices.ContainsFunc(c.all(), func(object Object) bool { return c.refTo(object).Namespace == namespace.Name })
}
