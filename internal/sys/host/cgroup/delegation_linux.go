package cgroup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// callerGroup takes the processes of a delegated v2 group, which may have either processes or controllers for its children.
const callerGroup = "seatrial_caller"

// delegatedTo returns the groups beneath which a child of this process may be put, with every limit that it has now.
func delegatedTo(pid int) (Set, error) {
	groups := lineage(pid, memoryController)
	if len(groups) == 0 {
		return Set{}, errors.New("the memory controller is not mounted")
	}
	if groups[0].Unified() {
		return delegatedV2(pid, groups)
	}
	if !groups[0].writable() {
		return Set{}, notDelegated(groups[0])
	}
	return Set{Memory: groups[0], CPU: writableV1(pid, cpuController), Accounting: writableV1(pid, accountingController)}, nil
}

func notDelegated(group Group) error { return fmt.Errorf("%s is not delegated to this user", group) }

func writableV1(pid int, controller string) Group {
	groups := lineage(pid, controller)
	if len(groups) == 0 || groups[0].Unified() || !groups[0].writable() {
		return ""
	}
	return groups[0]
}

func delegatedV2(pid int, groups []Group) (Set, error) {
	groups, err := leaveUndelegatedUnit(pid, groups)
	if err != nil {
		return Set{}, err
	}
	parent, err := firstUsable(groups)
	if err != nil {
		return Set{}, err
	}
	if err := parent.enableMemory(); err != nil {
		return Set{}, fmt.Errorf("enabling the memory controller beneath %s: %w", parent, err)
	}
	set := Set{Memory: parent, Accounting: parent}
	if parent.write(subtreeControlFile, "+"+cpuController) == nil {
		set.CPU = parent
	}
	return set, nil
}

// firstUsable returns the nearest of a process's v2 groups that this user may divide. It looks
// no further than the first group that has a limit, or is a unit of systemd's.
func firstUsable(groups []Group) (Group, error) {
	for _, group := range groups {
		offered := strings.Fields(group.read(controllersFile))
		if group.name() != callerGroup && group.writable() && slices.Contains(offered, memoryController) {
			return group, nil
		}
		if group.hasLimit() || group.isUnit() {
			break
		}
	}
	return "", notDelegated(groups[0])
}

func (g Group) writable() bool {
	return unix.Access(string(g), unix.W_OK) == nil && unix.Access(g.file(procsFile), unix.W_OK) == nil
}

// enableMemory gives a v2 group's children the memory controller. If the group has processes,
// it moves them one level down, where they keep the group's limits.
func (g Group) enableMemory() error {
	// Without the lock, we could move a process that another cluster has just put into its own group.
	lock, err := filelock.Await(context.Background(), filelock.Existing(string(g)))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	// A process may fork before it is moved, so one round is not always enough.
	const rounds = 100
	for range rounds {
		if err := g.write(subtreeControlFile, "+"+memoryController); !errors.Is(err, unix.EBUSY) {
			return err
		}
		if err := g.moveProcessesDown(); err != nil {
			return err
		}
	}
	return errors.New("it has processes that cannot be moved")
}

func (g Group) moveProcessesDown() error {
	leaf := g.child(callerGroup)
	if err := os.Mkdir(string(leaf), 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	for pid := range strings.FieldsSeq(g.read(procsFile)) {
		if err := leaf.write(procsFile, pid); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}
