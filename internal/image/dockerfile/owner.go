package dockerfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/moby/sys/user"
)

// lookupOwner resolves USER or USER:GROUP in an image. With no group, a name brings its own, and a number stands for both.
func lookupOwner(root *file, owner string) (uid, gid int, err error) {
	userName, groupName, _ := strings.Cut(owner, ":")
	if uid, gid, err = lookupUser(root, cmp.Or(userName, "0")); err != nil || groupName == "" {
		return uid, gid, err
	}
	gid, err = lookupGroup(root, groupName)
	return uid, gid, err
}

// fixedID returns the id of a number or of root, which need no file.
func fixedID(name string) (int, bool) {
	id, err := strconv.Atoi(name)
	return id, name == "root" || err == nil && id >= 0 && id < math.MaxUint32
}

func lookupUser(root *file, name string) (uid, gid int, err error) {
	if id, isFixed := fixedID(name); isFixed {
		return id, id, nil
	}
	found, err := search(root, "/etc/passwd", user.ParsePasswdFilter, func(u user.User) bool { return u.Name == name })
	if err != nil {
		return 0, 0, err
	}
	if len(found) == 0 {
		return 0, 0, mistakef("the image's /etc/passwd has no user %q; add the user first, or write a number", name)
	}
	return found[0].Uid, found[0].Gid, nil
}

func lookupGroup(root *file, name string) (int, error) {
	if id, isFixed := fixedID(name); isFixed {
		return id, nil
	}
	found, err := search(root, "/etc/group", user.ParseGroupFilter, func(g user.Group) bool { return g.Name == name })
	if err != nil {
		return 0, err
	}
	if len(found) == 0 {
		return 0, mistakef("the image's /etc/group has no group %q; add the group first, or write a number", name)
	}
	return found[0].Gid, nil
}

func search[T any](root *file, name string, parse func(io.Reader, func(T) bool) ([]T, error), wanted func(T) bool) ([]T, error) {
	table, err := root.openPath(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = table.Close() }()
	return parse(table, wanted)
}
