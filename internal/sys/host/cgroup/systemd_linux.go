package cgroup

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"
)

// systemdTimeout only bounds a hang. It is what systemd allows a unit to start in.
const systemdTimeout = 90 * time.Second

// leaveUndelegatedUnit takes and returns a process's lineage. systemd allows others to change only the groups
// of units with Delegate=yes. If the process is in another unit, it asks systemd for such a scope next to that.
func leaveUndelegatedUnit(pid int, groups []Group) ([]Group, error) {
	index := slices.IndexFunc(groups, Group.isUnit)
	if index < 0 || groups[index].markedAsDelegated() {
		return groups, nil
	}
	unit := groups[index]
	ctx, cancel := context.WithTimeout(context.Background(), systemdTimeout)
	defer cancel()
	manager, err := connectToSystemd(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w, and systemd cannot be asked for a scope: %w", notDelegated(unit), err)
	}
	defer manager.Close()
	if delegates(ctx, manager, unit) {
		return groups, nil
	}
	slice := sliceFor(groups, os.Geteuid())
	if limited, found := limitLeftBehind(groups, slice); found {
		return nil, fmt.Errorf("%w, and the cluster has to stay within the limits of %s", notDelegated(unit), limited.name())
	}
	if err := startScope(ctx, manager, pid, slice); err != nil {
		return nil, fmt.Errorf("%w, and systemd made no scope: %w", notDelegated(unit), err)
	}
	if moved := lineage(pid, memoryController); len(moved) > 0 && strings.HasPrefix(moved[0].name(), groupPrefix) {
		return moved, nil
	}
	return nil, notDelegated(unit)
}

func (g Group) isUnit() bool {
	return strings.HasSuffix(string(g), ".service") || strings.HasSuffix(string(g), ".scope")
}

// markedAsDelegated reads the signs that systemd leaves: an attribute, or a change of owner.
func (g Group) markedAsDelegated() bool {
	for _, attribute := range []string{"user.delegate", "trusted.delegate"} {
		value := make([]byte, 1)
		if _, err := unix.Getxattr(string(g), attribute, value); err == nil && value[0] == '1' {
			return true
		}
	}
	return g.writable() && !g.parent().writable()
}

// delegates asks systemd, whose older versions leave no sign on a user's own units.
func delegates(ctx context.Context, manager *systemd.Conn, unit Group) bool {
	kind := "Service"
	if strings.HasSuffix(string(unit), ".scope") {
		kind = "Scope"
	}
	property, err := manager.GetUnitTypePropertyContext(ctx, unit.name(), kind, "Delegate")
	return err == nil && property.Value.Value() == true
}

func connectToSystemd(ctx context.Context) (*systemd.Conn, error) {
	uid := os.Geteuid()
	if uid == 0 {
		return systemd.NewWithContext(ctx)
	}
	// The library's own way to the user's bus would start one if there is none.
	return systemd.NewConnection(func() (*dbus.Conn, error) {
		return dbus.Connect(fmt.Sprintf("unix:path=/run/user/%d/bus", uid), dbus.WithContext(ctx))
	})
}

// sliceFor returns the slice of the user's instance of systemd that is nearest to a process, given its lineage.
func sliceFor(groups []Group, uid int) Group {
	slice, fallback := groups[len(groups)-1], "system.slice"
	if uid != 0 {
		slice, fallback = slice.child(fmt.Sprintf("user.slice/user-%[1]d.slice/user@%[1]d.service", uid)), "app.slice"
	}
	for _, group := range slices.Backward(groups) {
		if group.parent() == slice && group.isSlice() {
			slice = group
		}
	}
	if !slice.isSlice() {
		return slice.child(fallback)
	}
	return slice
}

func (g Group) isSlice() bool { return strings.HasSuffix(string(g), ".slice") }

// limitLeftBehind finds a group with a limit that a process would leave if it moved beneath target.
func limitLeftBehind(groups []Group, target Group) (Group, bool) {
	for _, group := range groups {
		if inside, err := filepath.Rel(string(group), string(target)); err == nil && filepath.IsLocal(inside) {
			break
		}
		if group.hasLimit() {
			return group, true
		}
	}
	return "", false
}

// startScope moves a process to a new delegated scope, which systemd removes when its last process has exited.
func startScope(ctx context.Context, manager *systemd.Conn, pid int, slice Group) error {
	properties := []systemd.Property{
		systemd.PropDescription("seatrial's embedded cluster"),
		systemd.PropSlice(slice.name()),
		systemd.PropPids(uint32(pid)),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
	}
	done := make(chan string, 1)
	if _, err := manager.StartTransientUnitContext(ctx, groupPrefix+rand.Text()+".scope", "fail", properties, done); err != nil {
		return err
	}
	select {
	case result := <-done:
		if result != "done" {
			return fmt.Errorf("its job ended as %q", result)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
