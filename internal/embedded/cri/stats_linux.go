package cri

import (
	"context"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// measurement is the usage of the running containers at one time.
type measurement struct {
	at     int64
	usages map[*container]cgroup.Usage
}

func (s *service) measure() measurement {
	at := time.Now().UnixNano()
	usages, _ := s.meter.measure(s.containers.all)
	return measurement{at: at, usages: usages}
}

func (s *service) ContainerStats(_ context.Context, request *cri.ContainerStatsRequest) (*cri.ContainerStatsResponse, error) {
	c, err := s.containers.get(request.GetContainerId())
	if err != nil {
		return nil, err
	}
	return &cri.ContainerStatsResponse{Stats: s.measure().container(c)}, nil
}

func (s *service) ListContainerStats(_ context.Context, request *cri.ListContainerStatsRequest) (*cri.ListContainerStatsResponse, error) {
	filter, response := request.GetFilter(), &cri.ListContainerStatsResponse{}
	measured := s.measure()
	for c := range measured.usages {
		if matchesID(filter.GetId(), c.id) && matchesID(filter.GetPodSandboxId(), c.sandbox.id) &&
			matchesLabels(filter.GetLabelSelector(), c.config.GetLabels()) {
			response.Stats = append(response.Stats, measured.container(c))
		}
	}
	return response, nil
}

func (s *service) PodSandboxStats(_ context.Context, request *cri.PodSandboxStatsRequest) (*cri.PodSandboxStatsResponse, error) {
	box, err := s.sandboxes.get(request.GetPodSandboxId())
	if err != nil {
		return nil, err
	}
	return &cri.PodSandboxStatsResponse{Stats: s.measure().sandbox(box)}, nil
}

func (s *service) ListPodSandboxStats(
	_ context.Context, request *cri.ListPodSandboxStatsRequest,
) (*cri.ListPodSandboxStatsResponse, error) {
	filter, response := request.GetFilter(), &cri.ListPodSandboxStatsResponse{}
	measured := s.measure()
	for _, box := range s.sandboxes.all() {
		if !box.stopped.Load() && matchesID(filter.GetId(), box.id) && matchesLabels(filter.GetLabelSelector(), box.config.GetLabels()) {
			response.Stats = append(response.Stats, measured.sandbox(box))
		}
	}
	return response, nil
}

// container has no figures for one that is not running.
func (m measurement) container(c *container) *cri.ContainerStats {
	stats := &cri.ContainerStats{Attributes: &cri.ContainerAttributes{
		Id: c.id, Metadata: c.config.GetMetadata(), Labels: c.config.GetLabels(), Annotations: c.config.GetAnnotations(),
	}}
	usage, running := m.usages[c]
	if !running {
		return stats
	}
	stats.Cpu, stats.Memory = m.cpu(usage), m.memory(usage)
	if limit := uint64(max(c.current().resources.GetMemoryLimitInBytes(), 0)); limit > 0 {
		stats.Memory.AvailableBytes = &cri.UInt64Value{Value: limit - min(limit, usage.WorkingSet)}
	}
	return stats
}

// sandbox adds up the running containers, since a pod has no cgroup of its own.
func (m measurement) sandbox(box *sandbox) *cri.PodSandboxStats {
	var total cgroup.Usage
	var containers []*cri.ContainerStats
	for c, usage := range m.usages {
		if c.sandbox == box {
			total = addMemory(total, usage)
			total.CPU += usage.CPU
			containers = append(containers, m.container(c))
		}
	}
	return &cri.PodSandboxStats{
		Attributes: &cri.PodSandboxAttributes{
			Id: box.id, Metadata: box.config.GetMetadata(), Labels: box.config.GetLabels(), Annotations: box.config.GetAnnotations(),
		},
		Linux: &cri.LinuxPodSandboxStats{Cpu: m.cpu(total), Memory: m.memory(total), Containers: containers},
	}
}

func (m measurement) cpu(usage cgroup.Usage) *cri.CpuUsage {
	return &cri.CpuUsage{Timestamp: m.at, UsageCoreNanoSeconds: &cri.UInt64Value{Value: uint64(usage.CPU)}}
}

func (m measurement) memory(usage cgroup.Usage) *cri.MemoryUsage {
	return &cri.MemoryUsage{
		Timestamp:       m.at,
		UsageBytes:      &cri.UInt64Value{Value: usage.Memory},
		WorkingSetBytes: &cri.UInt64Value{Value: usage.WorkingSet},
		RssBytes:        &cri.UInt64Value{Value: usage.RSS},
	}
}
