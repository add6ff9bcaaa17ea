package cgroup

import (
	"os"
	"strings"
	"testing"
)

// fakeLineage makes folders for a v2 path, and returns them innermost first. Each is writable
// and is offered the memory controller, unless changes has other files for its name.
func fakeLineage(t *testing.T, path string, changes map[string]files) []Group {
	groups := []Group{Group(t.TempDir())}
	for name := range strings.SplitSeq(path, "/") {
		group := groups[0].child(name)
		if err := os.Mkdir(string(group), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, contents := range []files{{procsFile: "", controllersFile: "memory pids\n", "cpu.max": "max 100000\n"}, changes[name]} {
			for file, text := range contents {
				if err := os.WriteFile(group.file(file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
		groups = append([]Group{group}, groups...)
	}
	return groups
}

func TestTheClusterStaysWithinItsCallersUnitAndLimits(t *testing.T) {
	for _, c := range []struct {
		path    string
		changes map[string]files
		want    string
	}{
		{"app.slice/job.scope", nil, "job.scope"},
		{"app.slice/job.scope/" + callerGroup, nil, "job.scope"},
		{"job.service/main", map[string]files{"main": {controllersFile: "\n"}}, "job.service"},
		{"app.slice/job.scope", map[string]files{"job.scope": {controllersFile: "pids\n"}}, ""},
		{"jobs/one", map[string]files{"one": {controllersFile: "cpu\n", "cpu.max": "50000 100000\n"}}, ""},
	} {
		got, err := firstUsable(fakeLineage(t, c.path, c.changes))
		if (err != nil) != (c.want == "") || err == nil && got.name() != c.want {
			t.Errorf("%s with %v: got %q, %v; want %q", c.path, c.changes, got, err, c.want)
		}
	}
}

func TestAScopeGoesInTheNearestSliceUnlessThatLosesALimit(t *testing.T) {
	const (
		user    = "user.slice/user-1000.slice"
		manager = user + "/user@1000.service"
	)
	for _, c := range []struct {
		path           string
		uid            int
		limited, slice string
		lost           bool
	}{
		{manager + "/app.slice/app-a.slice/tab.scope", 1000, "app-a.slice", manager + "/app.slice/app-a.slice", false},
		{manager + "/app.slice/job.service", 1000, "job.service", manager + "/app.slice", true},
		{user + "/session-3.scope", 1000, "user-1000.slice", manager + "/app.slice", false},
		{"system.slice/runner.service", 1000, "system.slice", manager + "/app.slice", true},
		{manager + "/app.slice/sudo.scope", 0, "user@1000.service", user, true},
		{"init.scope", 0, "", "system.slice", false},
	} {
		groups := fakeLineage(t, c.path, map[string]files{c.limited: {"memory.max": "4096\n"}})
		slice := sliceFor(groups, c.uid)
		if want := groups[len(groups)-1].child(c.slice); slice != want {
			t.Errorf("%s: got %s, want %s", c.path, slice, want)
		}
		if left, lost := limitLeftBehind(groups, slice); lost != c.lost || lost && left.name() != c.limited {
			t.Errorf("%s: it leaves the limit of %q", c.path, left)
		}
	}
}
