package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

type files map[string]string

// fakeGroup is an ordinary folder with a cgroup's files.
func fakeGroup(t *testing.T, contents files) Group {
	t.Helper()
	group := Group(t.TempDir())
	for name, text := range contents {
		if err := os.WriteFile(group.file(name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return group
}

func TestLimitMemory(t *testing.T) {
	const controllers = "cgroup.controllers"
	for name, c := range map[string]struct {
		bytes int64
		want  files
	}{
		"v2":              {4096, files{controllers: "", "memory.max": "4096", "memory.swap.max": "0", "memory.oom.group": "1"}},
		"v2 without swap": {4096, files{controllers: "", "memory.max": "4096"}},
		"v2, no limit":    {0, files{controllers: "", "memory.max": "max"}},
		"v1":              {4096, files{"memory.limit_in_bytes": "4096", "memory.memsw.limit_in_bytes": "4096"}},
		"v1, no limit":    {0, files{"memory.limit_in_bytes": "-1"}},
	} {
		empty := files{}
		for file := range c.want {
			empty[file] = ""
		}
		group := fakeGroup(t, empty)
		if err := group.LimitMemory(c.bytes); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for file, want := range c.want {
			if got := group.read(file); got != want {
				t.Errorf("%s: %s has %q, want %q", name, file, got, want)
			}
		}
	}
	if err := fakeGroup(t, nil).LimitMemory(4096); err == nil {
		t.Error("a group without the memory controller took a limit")
	}
}

func TestOOMKilled(t *testing.T) {
	for _, c := range []struct {
		contents files
		want     bool
	}{
		{files{"memory.events": "oom 3\noom_kill 0\noom_group_kill 1\n"}, false},
		{files{"memory.events": "oom 1\noom_kill 10\n"}, true},
		{files{"memory.oom_control": "oom_kill_disable 1\noom_kill 0\n"}, false},
		{files{"memory.oom_control": "oom_kill_disable 0\noom_kill 1\n"}, true},
		{nil, false},
	} {
		if got := fakeGroup(t, c.contents).OOMKilled(); got != c.want {
			t.Errorf("%q: got %t", c.contents, got)
		}
	}
}

func TestLowestLimit(t *testing.T) {
	unlimited := fakeGroup(t, files{"memory.max": "max\n"})
	low, high := fakeGroup(t, files{"memory.max": "100\n"}), fakeGroup(t, files{"memory.limit_in_bytes": "200\n"})
	for _, c := range []struct {
		groups []Group
		want   uint64
	}{{[]Group{unlimited, high, low}, 100}, {[]Group{low, high}, 100}, {[]Group{high, unlimited}, 200}, {[]Group{unlimited}, 0}} {
		if got, limited := lowestLimit(c.groups); got != c.want || limited != (c.want > 0) {
			t.Errorf("got %d, %t; want %d", got, limited, c.want)
		}
	}
}

func TestFirstDelegated(t *testing.T) {
	leaf := fakeGroup(t, files{"cgroup.controllers": "", procsFile: "", subtreeControlFile: "cpu\n"})
	parent := fakeGroup(t, files{"cgroup.controllers": "", procsFile: "", subtreeControlFile: "cpu memory\n"})
	v1, v1Closed := fakeGroup(t, files{procsFile: ""}), fakeGroup(t, nil)
	for _, c := range []struct {
		groups []Group
		want   string
	}{
		{[]Group{leaf, parent}, string(parent)},
		{[]Group{leaf}, string(leaf) + " is not delegated to this user"},
		{[]Group{v1}, string(v1)},
		{[]Group{v1Closed, v1}, string(v1Closed) + " is not delegated to this user"},
		{nil, "the memory controller is not mounted"},
	} {
		group, err := firstDelegated(c.groups)
		got := string(group)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRemoveAbandonedSparesLockedAndForeignGroups(t *testing.T) {
	parent := fakeGroup(t, nil)
	for _, name := range []string{"other", "seatrial-killed/cluster/pod", "seatrial-running"} {
		if err := os.MkdirAll(parent.file(name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	lock, err := filelock.Try(filelock.Existing(parent.file("seatrial-running")))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Close() }()
	RemoveAbandoned(parent)
	left, _ := filepath.Glob(parent.file("*"))
	if want := []string{parent.file("other"), parent.file("seatrial-running")}; !slices.Equal(left, want) {
		t.Errorf("got %q, want %q", left, want)
	}
}
