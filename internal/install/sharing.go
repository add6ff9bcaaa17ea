package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/inventory"
	"github.com/seatrial/seatrial/internal/install/lease"
)

// RolesComponent is the name of the component that holds the limited users' roles.
const RolesComponent = "users' roles"

// Sharing is for a cluster on which other machines and other runs may install from a folder of the same path.
type Sharing struct {
	// Command identifies this command, and Host is its machine's name.
	Command ID
	Host    string
	// HasEnded reports whether an install, or the holder of a Lease, is a command of this machine that has ended.
	HasEnded func(ID) bool
	// Migrate lets Install take over the record of an earlier release, if that is this project's.
	Migrate bool
	// EarlierComponents are those that an earlier release installed from this machine.
	EarlierComponents []string
}

func (i *Installer) locker() lease.Locker {
	return lease.Locker{
		Leases: i.Client.Typed.CoordinationV1().Leases(metav1.NamespaceSystem),
		Holder: i.Sharing.Command.String(),
		Host:   i.Sharing.Host,
		HasEnded: func(holder string) bool {
			id, isValid := inventory.ParseID(i.ID.Project, holder)
			return isValid && i.Sharing.HasEnded(id)
		},
	}
}

// withLock calls work while no other install from this path can change the cluster.
func (i *Installer) withLock(ctx context.Context, work func(context.Context) error) error {
	if i.Sharing == nil {
		return work(ctx)
	}
	held, release, err := i.locker().Acquire(ctx, i.ID.Project, func(host string) {
		i.Emit(event.Note{Text: "waiting for a seatrial command on " + host + ", which is changing this cluster"})
	})
	if apierrors.IsForbidden(err) {
		i.Emit(event.Warning{Text: fmt.Sprintf("nothing keeps other machines from installing at the same time: %v", err)})
		return work(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot lock the cluster against other seatrial commands: %w", cmp.Or(context.Cause(ctx), err))
	}
	defer release()
	if err := work(held); err != nil {
		return cmp.Or(context.Cause(held), err)
	}
	return nil
}

// MarkRunning keeps other commands from uninstalling a throwaway install, until release is called.
func (i *Installer) MarkRunning(ctx context.Context) (release func(), err error) {
	_, release, err = i.locker().Acquire(ctx, i.ID.String(), func(string) {})
	if apierrors.IsForbidden(err) {
		return func() {}, nil // withLock warns of it.
	}
	return release, err
}

func (i *Installer) openRecord(ctx context.Context, id ID) (*inventory.Record, error) {
	record, err := inventory.Open(ctx, i.Client, id)
	if err != nil || i.Sharing == nil {
		return record, err
	}
	if id == i.ID {
		record.Host = i.Sharing.Host
	}
	// Without its siblings, a record takes their objects for preexisting ones, and those are never deleted.
	if err := record.ReadSiblings(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	return record, nil
}

func (i *Installer) migrate(ctx context.Context, record *inventory.Record, p Plan) error {
	if i.Sharing == nil || !i.Sharing.Migrate {
		return nil
	}
	return record.TakeOverUnnamed(ctx, func(unnamed *inventory.Record) bool {
		return slices.ContainsFunc(i.Sharing.EarlierComponents, unnamed.HasComponent) || unnamed.FitsIn(p, RolesComponent)
	})
}

// noteSiblings tells the user why some objects are not removed.
func (i *Installer) noteSiblings(record *inventory.Record) {
	var hosts []string
	for _, sibling := range record.Siblings() {
		hosts = append(hosts, describeHost(sibling))
	}
	if len(hosts) == 0 {
		return
	}
	slices.Sort(hosts)
	const format = "the cluster has another install from a folder of this path, by %s; " +
		"its objects stay until it is uninstalled, which `seatrial uninstall --all-machines` can do from here"
	i.Emit(event.Note{Text: fmt.Sprintf(format, strings.Join(slices.Compact(hosts), ", "))})
}

func describeHost(record *inventory.Record) string {
	return cmp.Or(record.Host, "an earlier seatrial")
}

// Others says which other installs from a folder of the same path Uninstall removes as well.
// It always removes those of this machine's killed runs, and never one whose run is going on.
type Others struct {
	// All selects every one.
	All bool
	// Plan is called if this machine has installed nothing. Those that have no more than the plan are then selected.
	Plan func(context.Context) (Plan, error)
}

// uninstallOthers reports whether it has removed any.
func (i *Installer) uninstallOthers(ctx context.Context, record *inventory.Record, others Others, foundOwn bool) (bool, error) {
	selected, err := i.selectOthers(ctx, record.Siblings(), others, foundOwn)
	if err != nil {
		return false, err
	}
	found := false
	for _, sibling := range selected {
		running, err := i.isRunning(ctx, sibling.ID())
		if err != nil {
			return found, err
		}
		if running {
			i.Emit(event.Note{Text: "a run on " + describeHost(sibling) + " is using its install, and removes it when it ends"})
			continue
		}
		i.Emit(event.Note{Text: "uninstalling what " + describeHost(sibling) + " installed"})
		if _, err := i.remove(ctx, sibling.ID()); err != nil {
			return found, err
		}
		found = true
	}
	return found, nil
}

func (i *Installer) selectOthers(ctx context.Context, all []*inventory.Record, others Others, foundOwn bool) ([]*inventory.Record, error) {
	if others.All || len(all) == 0 {
		return all, nil
	}
	selected := slices.DeleteFunc(slices.Clone(all), func(sibling *inventory.Record) bool { return !i.Sharing.HasEnded(sibling.ID()) })
	if foundOwn || len(selected) > 0 {
		return selected, nil
	}
	p, err := others.Plan(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(all), func(sibling *inventory.Record) bool { return !sibling.FitsIn(p, RolesComponent) }), nil
}

func (i *Installer) isRunning(ctx context.Context, id ID) (bool, error) {
	if id.Run == "" {
		return false, nil
	}
	running, err := i.locker().IsHeld(ctx, id.String(), func(host string) {
		i.Emit(event.Note{Text: "waiting to see whether the run on " + host + " is still going on"})
	})
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return running, err
}
