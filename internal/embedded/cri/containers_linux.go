package cri

import (
	"context"
	"errors"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func (s *service) CreateContainer(ctx context.Context, request *cri.CreateContainerRequest) (*cri.CreateContainerResponse, error) {
	box, err := s.sandboxes.get(request.GetPodSandboxId())
	if err != nil {
		return nil, err
	}
	s.watchDisk()
	c := newContainer(box, request.GetConfig())
	if err := s.prepare(ctx, c); err != nil {
		s.checkDisk(true)
		return nil, errors.Join(err, c.removeFiles())
	}
	s.containers.add(c.id, c)
	return &cri.CreateContainerResponse{ContainerId: c.id}, nil
}

func (s *service) StartContainer(ctx context.Context, request *cri.StartContainerRequest) (*cri.StartContainerResponse, error) {
	c, err := s.containers.get(request.GetContainerId())
	if err != nil {
		return nil, err
	}
	if err := s.start(c); err != nil {
		return nil, err
	}
	s.awaitListening(ctx, c)
	return &cri.StartContainerResponse{}, nil
}

func (s *service) StopContainer(ctx context.Context, request *cri.StopContainerRequest) (*cri.StopContainerResponse, error) {
	c, found := s.containers.find(request.GetContainerId())
	if !found {
		return &cri.StopContainerResponse{}, nil
	}
	return &cri.StopContainerResponse{}, c.stop(ctx, time.Duration(request.GetTimeout())*time.Second)
}

func (s *service) RemoveContainer(ctx context.Context, request *cri.RemoveContainerRequest) (*cri.RemoveContainerResponse, error) {
	c, found := s.containers.find(request.GetContainerId())
	if !found {
		return &cri.RemoveContainerResponse{}, nil
	}
	return &cri.RemoveContainerResponse{}, s.removeContainer(ctx, c)
}

func (s *service) removeContainer(ctx context.Context, c *container) error {
	if err := c.stop(ctx, 0); err != nil {
		return err
	}
	if err := c.removeFiles(); err != nil {
		return err
	}
	s.containers.remove(c.id)
	return nil
}

func (s *service) ContainerStatus(_ context.Context, request *cri.ContainerStatusRequest) (*cri.ContainerStatusResponse, error) {
	c, err := s.containers.get(request.GetContainerId())
	if err != nil {
		return nil, err
	}
	return &cri.ContainerStatusResponse{Status: c.status()}, nil
}

func (s *service) ListContainers(_ context.Context, request *cri.ListContainersRequest) (*cri.ListContainersResponse, error) {
	filter, response := request.GetFilter(), &cri.ListContainersResponse{}
	for _, c := range s.containers.all() {
		if !matchesID(filter.GetId(), c.id) || !matchesID(filter.GetPodSandboxId(), c.sandbox.id) ||
			!matchesLabels(filter.GetLabelSelector(), c.config.GetLabels()) {
			continue
		}
		current := c.status()
		if filter.GetState() == nil || filter.GetState().State == current.State {
			response.Containers = append(response.Containers, &cri.Container{
				Id: current.Id, PodSandboxId: c.sandbox.id, Metadata: current.Metadata, State: current.State, CreatedAt: current.CreatedAt,
				Image: current.Image, ImageRef: current.ImageRef, ImageId: current.ImageId,
				Labels: current.Labels, Annotations: current.Annotations,
			})
		}
	}
	return response, nil
}

// UpdateContainerResources applies and records the new requests and limits.
func (s *service) UpdateContainerResources(
	_ context.Context, request *cri.UpdateContainerResourcesRequest,
) (*cri.UpdateContainerResourcesResponse, error) {
	c, err := s.containers.get(request.GetContainerId())
	if err != nil {
		return nil, err
	}
	if err := c.limit(request.GetLinux()); err != nil {
		return nil, err
	}
	c.update(func(state *containerState) { state.resources = request.GetLinux() })
	return &cri.UpdateContainerResourcesResponse{}, nil
}

func (s *service) ReopenContainerLog(_ context.Context, request *cri.ReopenContainerLogRequest) (*cri.ReopenContainerLogResponse, error) {
	c, err := s.running(request.GetContainerId())
	if err != nil {
		return nil, err
	}
	return &cri.ReopenContainerLogResponse{}, c.console.log.open()
}

// running returns the container with an id, or an error unless it is running.
func (s *service) running(id string) (*container, error) {
	c, err := s.containers.get(id)
	if err != nil {
		return nil, err
	}
	if !c.isRunning() {
		return nil, errors.New("the container is not running")
	}
	return c, nil
}
