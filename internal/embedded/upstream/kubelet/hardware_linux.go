package kubelet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/google/cadvisor/lib/model"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// hardware stands in for cAdvisor, which needs cgroups. It reports the real
// machine unless told otherwise. The runtime has the figures for single containers.
type hardware struct {
	id       string
	started  time.Time
	capacity corev1.ResourceList
	usage    func() (cgroup.Usage, error)
}

func newHardware(capacity corev1.ResourceList, usage func() (cgroup.Usage, error)) *hardware {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // never fails
	return &hardware{id: hex.EncodeToString(id), started: time.Now(), capacity: capacity, usage: usage}
}

func (*hardware) Start() error { return nil }

func (h *hardware) MachineInfo(klog.Logger) (*model.MachineInfo, error) {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return nil, err
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // only shown
	cores := cmp.Or(int(h.capacity.Cpu().Value()), runtime.NumCPU())
	return &model.MachineInfo{
		Timestamp: time.Now(), NumCores: cores, NumPhysicalCores: cores, NumSockets: 1,
		MemoryCapacity: cmp.Or(uint64(h.capacity.Memory().Value()), system.Totalram*uint64(system.Unit)),
		MachineID:      h.id, SystemUUID: h.id, BootID: strings.TrimSpace(string(boot)),
	}, nil
}

func (*hardware) VersionInfo() (*model.VersionInfo, error) {
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return nil, err
	}
	return &model.VersionInfo{KernelVersion: unix.ByteSliceToString(name.Release[:]), ContainerOsVersion: "seatrial"}, nil
}

// ContainerInfoV2 has one entry, as the kubelet demands. It has figures when the kubelet asks for the root alone, which is the node.
func (h *hardware) ContainerInfoV2(name string, options model.RequestOptions) (map[string]model.ContainerInfo, error) {
	stats := &model.ContainerStats{Timestamp: time.Now()}
	info := model.ContainerInfo{
		ContainerReference: model.ContainerReference{Name: name},
		Spec:               model.ContainerSpec{CreationTime: h.started},
		Stats:              []*model.ContainerStats{stats},
	}
	if name != "/" || options.Recursive {
		return map[string]model.ContainerInfo{name: info}, nil
	}
	usage, err := h.usage()
	if err != nil {
		return nil, err
	}
	machine, err := h.MachineInfo(klog.Background())
	if err != nil {
		return nil, err
	}
	info.Spec.HasCpu, info.Spec.HasMemory = true, true
	// The kubelet subtracts the working set from this, and a node may be given less capacity than it uses.
	info.Spec.Memory.Limit = max(machine.MemoryCapacity, usage.WorkingSet)
	stats.Cpu = &model.CpuStats{Usage: model.CpuUsage{Total: uint64(usage.CPU)}}
	stats.Memory = &model.MemoryStats{Usage: usage.Memory, WorkingSet: usage.WorkingSet, RSS: usage.RSS}
	return map[string]model.ContainerInfo{name: info}, nil
}

func (*hardware) GetRequestedContainersInfo(string, model.RequestOptions) (map[string]*model.ContainerInfo, error) {
	return nil, nil
}

func (*hardware) ImagesFsInfo(context.Context) (model.FsInfo, error)    { return filesystem("/") }
func (*hardware) ContainerFsInfo(context.Context) (model.FsInfo, error) { return filesystem("/") }
func (*hardware) RootFsInfo() (model.FsInfo, error)                     { return filesystem("/") }
func (*hardware) GetDirFsInfo(path string) (model.FsInfo, error)        { return filesystem(path) }

func filesystem(path string) (model.FsInfo, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return model.FsInfo{}, &os.PathError{Op: "statfs", Path: path, Err: err}
	}
	block := uint64(stat.Bsize)
	return model.FsInfo{
		Timestamp: time.Now(), Mountpoint: path,
		Capacity: stat.Blocks * block, Available: stat.Bavail * block, Usage: (stat.Blocks - stat.Bfree) * block,
		Inodes: &stat.Files, InodesFree: &stat.Ffree,
	}, nil
}
