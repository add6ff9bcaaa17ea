package cri

import (
	"context"
	"errors"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// RunPodSandbox accepts every RuntimeClass handler, and treats them all alike.
func (s *service) RunPodSandbox(_ context.Context, request *cri.RunPodSandboxRequest) (*cri.RunPodSandboxResponse, error) {
	box := &sandbox{id: newID(), config: request.GetConfig(), handler: request.GetRuntimeHandler(), created: time.Now()}
	if err := s.setUp(box); err != nil {
		return nil, errors.Join(err, box.stop(), box.removeFiles())
	}
	s.sandboxes.add(box.id, box)
	return &cri.RunPodSandboxResponse{PodSandboxId: box.id}, nil
}

func (s *service) StopPodSandbox(ctx context.Context, request *cri.StopPodSandboxRequest) (*cri.StopPodSandboxResponse, error) {
	box, found := s.sandboxes.find(request.GetPodSandboxId())
	if !found {
		return &cri.StopPodSandboxResponse{}, nil
	}
	return &cri.StopPodSandboxResponse{}, s.stopSandbox(ctx, box)
}

func (s *service) stopSandbox(ctx context.Context, box *sandbox) error {
	for _, c := range s.containersOf(box) {
		if err := c.stop(ctx, 0); err != nil {
			return err
		}
	}
	return box.stop()
}

func (s *service) RemovePodSandbox(ctx context.Context, request *cri.RemovePodSandboxRequest) (*cri.RemovePodSandboxResponse, error) {
	box, found := s.sandboxes.find(request.GetPodSandboxId())
	if !found {
		return &cri.RemovePodSandboxResponse{}, nil
	}
	// Remove as much as possible, even if a step fails.
	errs := []error{s.stopSandbox(ctx, box)}
	for _, c := range s.containersOf(box) {
		errs = append(errs, s.removeContainer(ctx, c))
	}
	errs = append(errs, box.removeFiles())
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	s.sandboxes.remove(box.id)
	return &cri.RemovePodSandboxResponse{}, nil
}

func (s *service) containersOf(box *sandbox) []*container {
	var own []*container
	for _, c := range s.containers.all() {
		if c.sandbox == box {
			own = append(own, c)
		}
	}
	return own
}

func (s *service) PodSandboxStatus(_ context.Context, request *cri.PodSandboxStatusRequest) (*cri.PodSandboxStatusResponse, error) {
	box, err := s.sandboxes.get(request.GetPodSandboxId())
	if err != nil {
		return nil, err
	}
	// The response has no timestamp, so the kubelet lists the containers itself. If it got
	// them from here, it would consider none of them active, and repeat init containers for ever.
	return &cri.PodSandboxStatusResponse{Status: box.status()}, nil
}

func (s *service) ListPodSandbox(_ context.Context, request *cri.ListPodSandboxRequest) (*cri.ListPodSandboxResponse, error) {
	filter, response := request.GetFilter(), &cri.ListPodSandboxResponse{}
	for _, box := range s.sandboxes.all() {
		current := box.status()
		if !matchesID(filter.GetId(), current.Id) || !matchesLabels(filter.GetLabelSelector(), current.Labels) {
			continue
		}
		if filter.GetState() == nil || filter.GetState().State == current.State {
			response.Items = append(response.Items, &cri.PodSandbox{
				Id: current.Id, Metadata: current.Metadata, State: current.State, CreatedAt: current.CreatedAt,
				Labels: current.Labels, Annotations: current.Annotations, RuntimeHandler: current.RuntimeHandler,
			})
		}
	}
	return response, nil
}

// UpdatePodSandboxResources has nothing to do, because a pod has no cgroup of its own.
func (*service) UpdatePodSandboxResources(
	context.Context, *cri.UpdatePodSandboxResourcesRequest,
) (*cri.UpdatePodSandboxResourcesResponse, error) {
	return &cri.UpdatePodSandboxResourcesResponse{}, nil
}
