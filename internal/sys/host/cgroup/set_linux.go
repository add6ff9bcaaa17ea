package cgroup

import (
	"errors"
	"os"
	"slices"
	"strconv"
)

// Set is one cgroup, as its folder for each controller. With v2 these are all the same, and with
// v1 some may be. A controller that cannot be used has none, and the zero Set does nothing.
type Set struct {
	Memory, CPU, Accounting Group
}

// IsZero reports whether there is no cgroup.
func (s Set) IsZero() bool { return s == Set{} }

// Folders returns each of the set's folders once.
func (s Set) Folders() []Group {
	var folders []Group
	for _, folder := range []Group{s.Memory, s.CPU, s.Accounting} {
		if folder != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ByController returns the folders under the names that v1 mounts them by.
func (s Set) ByController() map[string]Group {
	named := map[string]Group{memoryController: s.Memory, cpuController: s.CPU, accountingController: s.Accounting}
	for name, folder := range named {
		if folder == "" {
			delete(named, name)
		}
	}
	return named
}

func (s Set) mapFolders(change func(Group) Group) Set {
	for _, folder := range []*Group{&s.Memory, &s.CPU, &s.Accounting} {
		if *folder != "" {
			*folder = change(*folder)
		}
	}
	return s
}

// MountedIn returns the set as it is seen once each of its Folders is bound beneath dir.
func (s Set) MountedIn(dir string) Set {
	folders := s.Folders()
	return s.mapFolders(func(folder Group) Group { return Group(dir).child(strconv.Itoa(slices.Index(folders, folder))) })
}

func (s Set) child(name string) Set {
	return s.mapFolders(func(folder Group) Group { return folder.child(name) })
}

// Make makes a cgroup beneath this one. Even after an error, the result is what to Remove.
func (s Set) Make(name string) (Set, error) {
	child := s.child(name)
	return child, child.each(func(folder Group) error { return os.Mkdir(string(folder), 0o755) })
}

// Add moves a process into the cgroup.
func (s Set) Add(pid int) error {
	return s.each(func(folder Group) error { return folder.write(procsFile, strconv.Itoa(pid)) })
}

// Remove removes the cgroup and those beneath it, whose processes must have been killed.
func (s Set) Remove() error { return s.each(Group.remove) }

func (s Set) each(do func(Group) error) error {
	var errs []error
	for _, folder := range s.Folders() {
		errs = append(errs, do(folder))
	}
	return errors.Join(errs...)
}
