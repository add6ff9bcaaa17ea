package cri

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
)

func TestOnlyRunningContainersHaveStats(t *testing.T) {
	s := newStubService()
	one, two := addSandbox(t, s, "one"), addSandbox(t, s, "two")
	addStub(s, one, "created")
	must(t, s.start(addStub(s, one, "exited", StubExit)))
	must(t, s.start(addStub(s, one, "a")))
	must(t, s.start(addStub(s, two, "b")))
	for want, filter := range map[string]*cri.ContainerStatsFilter{
		"a b": nil, "a": {PodSandboxId: "one"}, "b": {LabelSelector: map[string]string{"name": "b"}}, "": {Id: "exited"},
	} {
		response, err := s.ListContainerStats(t.Context(), &cri.ListContainerStatsRequest{Filter: filter})
		must(t, err)
		var ids []string
		for _, stats := range response.Stats {
			ids = append(ids, stats.Attributes.Id)
			if stats.Cpu.UsageCoreNanoSeconds.Value != 0 || stats.Memory.WorkingSetBytes.Value != 0 {
				t.Errorf("a stub uses %v", stats)
			}
		}
		slices.Sort(ids)
		if strings.Join(ids, " ") != want {
			t.Errorf("%v: got %q, want %q", filter, ids, want)
		}
	}
	pods, err := s.ListPodSandboxStats(t.Context(), &cri.ListPodSandboxStatsRequest{Filter: &cri.PodSandboxStatsFilter{Id: "one"}})
	must(t, err)
	if len(pods.Stats) != 1 || len(pods.Stats[0].Linux.Containers) != 1 {
		t.Errorf("got %v", pods.Stats)
	}
}

// The container of this test has the test's own mount namespace, and so its process.
func TestWithoutACgroupTheProcessesAreMeasured(t *testing.T) {
	s := newStubService()
	c := addStub(s, addSandbox(t, s, "pod"), "real")
	mounts, err := os.Open("/proc/self/ns/mnt")
	must(t, err)
	defer closeAll(mounts)
	c.image, c.mounts = &imagefeed.Image{ID: "real"}, mounts
	c.markRunning(time.Now())
	self, err := procfs.Self()
	must(t, err)
	for used := uint(0); used == 0; {
		stat, err := self.Stat()
		must(t, err)
		used = stat.UTime + stat.STime
	}
	response, err := s.ContainerStats(t.Context(), &cri.ContainerStatsRequest{ContainerId: "real"})
	must(t, err)
	cpu := time.Duration(response.Stats.Cpu.UsageCoreNanoSeconds.Value)
	if cpu < clockTick || response.Stats.Memory.WorkingSetBytes.Value < 1<<20 {
		t.Errorf("got %v", response.Stats)
	}
	s.containers.remove("real")
	if node, err := s.nodeUsage(); err != nil || node.CPU <= cpu {
		t.Errorf("the node has used %s (%v), although its container had used %s", node.CPU, err, cpu)
	}
}

func TestTheTimeOfProcessesThatEndIsCountedOnce(t *testing.T) {
	var counter cpuCounter
	for _, step := range []struct {
		name  string
		stats map[int]procfs.ProcStat
		ticks time.Duration
	}{
		{"a child and an exec", map[int]procfs.ProcStat{
			10: {PPID: 1, UTime: 1}, 11: {PPID: 10, STime: 20}, 12: {PPID: 1, UTime: 300},
		}, 321},
		{"the child is reaped", map[int]procfs.ProcStat{10: {PPID: 1, UTime: 1, CSTime: 20}, 12: {PPID: 1, UTime: 300}}, 321},
		{"the exec ends", map[int]procfs.ProcStat{10: {PPID: 1, UTime: 2, CSTime: 20}}, 322},
		{"the first goes on", map[int]procfs.ProcStat{10: {PPID: 1, UTime: 3, CSTime: 20}}, 323},
	} {
		if got := counter.countProcesses(step.stats); got != step.ticks*clockTick {
			t.Errorf("%s: got %s, want %s", step.name, got, step.ticks*clockTick)
		}
	}
}
