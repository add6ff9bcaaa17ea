package userns

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRootsRangeNeverHoldsTheMachinesRoot(t *testing.T) {
	for ownMap, want := range map[string]syscall.SysProcIDMap{
		"0 0 4294967295":             {HostID: spareStart, Size: spareSize},
		"0 1000 1\n1 100000 65536\n": {HostID: 1, Size: 65536},
		"0 100000 65536":             {HostID: 1, Size: 65535},
		"0 1000 1":                   {},
	} {
		if got, found := spareRange(ownMap); found != (want.Size > 0) || found && got != want {
			t.Errorf("%q gives %+v, %t; want %+v", ownMap, got, found, want)
		}
	}
}

func TestSubordinateRangeIsTheCallersFirstWideOne(t *testing.T) {
	file := "other:100000:65536\nme:200000:10\n# note\n1000:300000:65536\n"
	got, found := subordinateRange(file, []string{"1000", "me"})
	if want := (syscall.SysProcIDMap{ContainerID: 1, HostID: 300000, Size: 65536}); !found || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, found := subordinateRange(file, []string{"me"}); found {
		t.Errorf("a narrow range was taken: %+v", got)
	}
}

func TestEachRefusalHasItsRemedy(t *testing.T) {
	for _, c := range []struct{ file, content, remedy string }{
		{"/proc/sys/user/max_user_namespaces", "0", "user.max_user_namespaces="},
		{"/proc/sys/kernel/unprivileged_userns_clone", "0", "unprivileged_userns_clone=1"},
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1", "apparmor_restrict_unprivileged_userns=0"},
		{"/proc/self/status", "Name:\tx\nSeccomp:\t2\n", "seccomp=unconfined"},
		{"/proc/self/mountinfo", "1 2 0:5 /null /proc/kcore rw - tmpfs tmpfs rw", "systempaths=unconfined"},
		{"/proc/self/mountinfo", "1 2 0:5 / /proc/sys/fs/binfmt_misc rw - autofs systemd rw", "unshare --user"},
	} {
		machine := map[string]string{c.file: c.content}
		if _, remedy := diagnose(func(path string) string { return machine[path] }, syscall.EPERM); !strings.Contains(remedy, c.remedy) {
			t.Errorf("with %s as %q: %s", c.file, c.content, remedy)
		}
	}
}

func TestOnlyRefusalsAreExplained(t *testing.T) {
	if err := ExplainRefusal(syscall.ENOENT); err.Error() != syscall.ENOENT.Error() {
		t.Errorf("another error became %v", err)
	}
	err := ExplainRefusal(syscall.ENOSPC)
	if !errors.Is(err, syscall.ENOSPC) || !strings.HasSuffix(err.Error(), "\nRaise it: sudo sysctl -w user.max_user_namespaces=15000") {
		t.Errorf("got %v", err)
	}
}

func subordinateMapping() Mapping {
	return Mapping{
		users:     []syscall.SysProcIDMap{{HostID: 1000, Size: 1}, {ContainerID: 1, HostID: 100000, Size: 65536}},
		groups:    []syscall.SysProcIDMap{{HostID: 2000, Size: 1}, {ContainerID: 1, HostID: 200000, Size: 65536}},
		viaHelper: true,
	}
}

func TestKeyAndRoot(t *testing.T) {
	mapping := subordinateMapping()
	// The key names a folder of the cache, so it must not change.
	if key := mapping.Key(); key != "1000-100000-2000-200000" {
		t.Errorf("the key is %s", key)
	}
	if uid, gid := mapping.Root(); uid != 1000 || gid != 2000 {
		t.Errorf("root is %d:%d", uid, gid)
	}
}

func TestPrepare(t *testing.T) {
	spare := []syscall.SysProcIDMap{{HostID: spareStart, Size: spareSize}}
	for name, c := range map[string]struct {
		mapping   Mapping
		ranges    int
		setgroups bool
	}{
		"one id":          {Single(), 1, false},
		"root's range":    {Mapping{users: spare, groups: spare}, 1, true},
		"subordinate ids": {subordinateMapping(), 0, false},
	} {
		var got syscall.SysProcAttr
		c.mapping.Prepare(&got)
		if len(got.UidMappings) != c.ranges || len(got.GidMappings) != c.ranges || got.GidMappingsEnableSetgroups != c.setgroups {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// fakeHelpers puts a script on the PATH as newuidmap and newgidmap.
func fakeHelpers(t *testing.T, script string) string {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, name := range []string{"newuidmap", "newgidmap"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCompleteRunsTheHelpers(t *testing.T) {
	dir := fakeHelpers(t, `echo "$@" > "$0.args"`)
	if err := subordinateMapping().Complete(42); err != nil {
		t.Fatal(err)
	}
	for helper, want := range map[string]string{"newuidmap": "42 0 1000 1 1 100000 65536", "newgidmap": "42 0 2000 1 1 200000 65536"} {
		if got := read(filepath.Join(dir, helper+".args")); got != want {
			t.Errorf("%s got %q, want %q", helper, got, want)
		}
	}
}

func TestCompleteReportsWhatAHelperSaid(t *testing.T) {
	fakeHelpers(t, "echo not allowed; exit 1")
	err := subordinateMapping().Complete(42)
	if _, ok := errors.AsType[*HelperError](err); !ok || !strings.HasSuffix(err.Error(), "idmap: exit status 1: not allowed") {
		t.Errorf("got %v", err)
	}
	if err := Single().Complete(42); err != nil {
		t.Errorf("a single id needs no helper, but got %v", err)
	}
}
