package cgroup

import "testing"

func TestLocate(t *testing.T) {
	const (
		unified = "30 1 0:26 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n"
		hybrid  = "46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n" +
			"37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n" +
			"40 36 0:36 /docker/a /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
	)
	for _, c := range []struct {
		own, mounts string
		want        Group
	}{
		{"0::/user.slice/app.scope\n", unified, "/sys/fs/cgroup/user.slice/app.scope"},
		{"0::/\n", unified, "/sys/fs/cgroup"},
		{"4:memory:/docker/a/b\n1:cpu:/\n0::/\n", hybrid, "/sys/fs/cgroup/memory/b"},
		{"4:memory:/elsewhere\n0::/\n", hybrid, ""},
		{"0::/\n", "", ""},
	} {
		if got, _, _ := locate(memoryController, c.own, c.mounts); got != c.want {
			t.Errorf("%q is at %q, want %q", c.own, got, c.want)
		}
	}
	const joint = "37 36 0:33 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
	for _, controller := range []string{cpuController, accountingController} {
		if got, _, _ := locate(controller, "3:cpuset:/b\n2:cpu,cpuacct:/a\n", joint); got != "/sys/fs/cgroup/cpu,cpuacct/a" {
			t.Errorf("%s is at %q", controller, got)
		}
	}
}
