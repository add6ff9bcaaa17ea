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

func TestLimit(t *testing.T) {
	const v2 = controllersFile
	small := Limits{MemoryBytes: 4096, CPUQuota: 25000, CPUPeriod: 50000, CPUShares: 1024}
	for name, c := range map[string]struct {
		limits Limits
		want   files
	}{
		"v2": {small, files{
			v2: "", "memory.max": "4096", "memory.swap.max": "0", "memory.oom.group": "1", "cpu.max": "25000 50000", "cpu.weight": "100",
		}},
		"v2 without swap or limits": {Limits{CPUShares: 2}, files{v2: "", "memory.max": "max", "cpu.max": "max 100000", "cpu.weight": "1"}},
		"v1": {small, files{
			"memory.limit_in_bytes": "4096", "memory.memsw.limit_in_bytes": "4096",
			"cpu.cfs_quota_us": "25000", "cpu.cfs_period_us": "50000", "cpu.shares": "1024",
		}},
		"v1, no limits": {Limits{CPUQuota: -1}, files{
			"memory.limit_in_bytes": "-1", "cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000",
		}},
	} {
		empty := files{}
		for file := range c.want {
			empty[file] = ""
		}
		group := fakeGroup(t, empty)
		if err := (Set{Memory: group, CPU: group}).Limit(c.limits); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for file, want := range c.want {
			if got := group.read(file); got != want {
				t.Errorf("%s: %s has %q, want %q", name, file, got, want)
			}
		}
	}
	for _, set := range []Set{{Memory: fakeGroup(t, nil)}, {CPU: fakeGroup(t, nil)}} {
		if err := set.Limit(small); err == nil {
			t.Errorf("%+v took a limit without the controller's files", set)
		}
	}
	if err := (Set{}).Limit(small); err != nil {
		t.Errorf("without a cgroup: %v", err)
	}
}

func TestUsage(t *testing.T) {
	v2 := fakeGroup(t, files{
		controllersFile: "", "memory.current": "900\n", "memory.stat": "anon_thp 1\nanon 500\ninactive_file 200\n",
		"cpu.stat": "usage_usec 3\n",
	})
	v1 := fakeGroup(t, files{"memory.usage_in_bytes": "900\n", "memory.stat": "rss 1\ntotal_rss 500\ntotal_inactive_file 200\n"})
	for _, set := range []Set{{Memory: v2, Accounting: v2}, {Memory: v1, Accounting: fakeGroup(t, files{"cpuacct.usage": "3000\n"})}} {
		got, err := set.Usage()
		if want := (Usage{CPU: 3000, Memory: 900, WorkingSet: 700, RSS: 500}); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	for _, set := range []Set{{}, {Memory: fakeGroup(t, nil)}} {
		if got, err := set.Usage(); err == nil {
			t.Errorf("%+v uses %+v", set, got)
		}
	}
}

func TestMountedInKeepsJointControllersTogether(t *testing.T) {
	for set, want := range map[Set]Set{
		{}:              {},
		{"u", "u", "u"}: {"/in/0", "/in/0", "/in/0"},
		{"m", "c", "c"}: {"/in/0", "/in/1", "/in/1"},
		{"m", "", "a"}:  {"/in/0", "", "/in/1"},
	} {
		if got := set.MountedIn("/in"); got != want {
			t.Errorf("%+v: got %+v, want %+v", set, got, want)
		}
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
		if got := (Set{Memory: fakeGroup(t, c.contents)}).OOMKilled(); got != c.want {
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
