// Package userns chooses the ids of a cluster's user namespace, and explains
// why a machine refuses to make one.
package userns

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// Images use ids up to 65534, which is the user nobody.
	minIDs = 65535
	// A cluster that root starts uses this range, which useradd and systemd never allocate.
	spareStart, spareSize = 0x70000000, 0x0FFF0000
)

// RangeRemedy says how a user gets more than one id.
const RangeRemedy = "install newuidmap (the package uidmap) and run " +
	"`sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 $USER`"

// Mapping relates a namespace's users and groups to the machine's.
type Mapping struct {
	users, groups []syscall.SysProcIDMap
	// viaHelper says that only newuidmap and newgidmap may write it.
	viaHelper bool
}

// HelperError means that newuidmap or newgidmap refused a mapping.
type HelperError struct{ message string }

func (e *HelperError) Error() string { return e.message }

// Single maps the caller, and no one else, to root.
func Single() Mapping {
	return Mapping{
		users:  []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		groups: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

// Available returns the widest mapping that the caller can have.
func Available() Mapping {
	if os.Geteuid() == 0 {
		users, haveUsers := spareRange(read("/proc/self/uid_map"))
		groups, haveGroups := spareRange(read("/proc/self/gid_map"))
		if haveUsers && haveGroups {
			return Mapping{users: []syscall.SysProcIDMap{users}, groups: []syscall.SysProcIDMap{groups}}
		}
		return Single()
	}
	owners := []string{strconv.Itoa(os.Geteuid())}
	if caller, err := user.Current(); err == nil {
		owners = append(owners, caller.Username)
	}
	users, haveUsers := subordinateRange(read("/etc/subuid"), owners)
	groups, haveGroups := subordinateRange(read("/etc/subgid"), owners)
	own := Single()
	if !haveUsers || !haveGroups {
		return own
	}
	if _, err := exec.LookPath("newuidmap"); err != nil {
		return own
	}
	return Mapping{users: append(own.users, users), groups: append(own.groups, groups), viaHelper: true}
}

// spareRange picks ids for root's clusters from those that its own namespace
// has. It never includes 0, so that no pod is the machine's root.
func spareRange(ownMap string) (syscall.SysProcIDMap, bool) {
	var widest syscall.SysProcIDMap
	for _, ids := range parseRanges(ownMap) {
		start, size := ids.ContainerID, ids.Size
		if start <= spareStart && start+size >= spareStart+spareSize {
			return syscall.SysProcIDMap{HostID: spareStart, Size: spareSize}, true
		}
		if start == 0 {
			start, size = 1, size-1
		}
		if size > widest.Size {
			widest = syscall.SysProcIDMap{HostID: start, Size: size}
		}
	}
	return widest, widest.Size >= minIDs
}

// subordinateRange finds an owner's range in the text of /etc/subuid or /etc/subgid. Inside the
// namespace it starts at 1, since the caller's own id is mapped to root.
func subordinateRange(file string, owners []string) (syscall.SysProcIDMap, bool) {
	for line := range strings.Lines(file) {
		owner, numbers, _ := strings.Cut(line, ":")
		ids := syscall.SysProcIDMap{ContainerID: 1}
		if _, err := fmt.Sscanf(numbers, "%d:%d", &ids.HostID, &ids.Size); err != nil {
			continue
		}
		if slices.Contains(owners, owner) && ids.Size >= minIDs {
			return ids, true
		}
	}
	return syscall.SysProcIDMap{}, false
}

// IsSingle reports whether the namespace has one user and one group.
func (m Mapping) IsSingle() bool { return len(m.users) == 1 && m.users[0].Size == 1 }

// Root returns the machine's ids for the namespace's root.
func (m Mapping) Root() (uid, gid int) { return m.users[0].HostID, m.groups[0].HostID }

// Key is the same for mappings under which files have the same owners.
func (m Mapping) Key() string {
	var starts []string
	for _, ids := range slices.Concat(m.users, m.groups) {
		starts = append(starts, strconv.Itoa(ids.HostID))
	}
	return strings.Join(starts, "-")
}

// MakeDir makes a folder that is private to the namespace's root.
func (m Mapping) MakeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	uid, gid := m.Root()
	return os.Chown(dir, uid, gid)
}

// Prepare has the mapping written as the process starts, unless that takes newuidmap.
func (m Mapping) Prepare(attributes *syscall.SysProcAttr) {
	if !m.viaHelper {
		attributes.UidMappings, attributes.GidMappings = m.users, m.groups
		attributes.GidMappingsEnableSetgroups = !m.IsSingle()
	}
}

// Complete runs newuidmap and newgidmap for a started process, if the mapping needs them. Its error is a *HelperError.
func (m Mapping) Complete(pid int) error {
	if !m.viaHelper {
		return nil
	}
	for helper, ranges := range map[string][]syscall.SysProcIDMap{"newuidmap": m.users, "newgidmap": m.groups} {
		args := []string{strconv.Itoa(pid)}
		for _, ids := range ranges {
			args = append(args, strconv.Itoa(ids.ContainerID), strconv.Itoa(ids.HostID), strconv.Itoa(ids.Size))
		}
		if output, err := exec.Command(helper, args...).CombinedOutput(); err != nil {
			return &HelperError{fmt.Sprintf("%s: %v: %s", helper, err, strings.TrimSpace(string(output)))}
		}
	}
	return nil
}

// BecomeRoot makes this process the root of its namespace, which must have more than one id.
func BecomeRoot() error {
	if err := syscall.Setgroups(nil); err != nil {
		return err
	}
	if err := syscall.Setresgid(0, 0, 0); err != nil {
		return err
	}
	if err := syscall.Setresuid(0, 0, 0); err != nil {
		return err
	}
	// A change of user hands our entries in /proc to the machine's root.
	return unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0)
}

// read treats a file that is not there as empty.
func read(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}
