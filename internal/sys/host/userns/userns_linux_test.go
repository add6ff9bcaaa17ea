package userns

import (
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
