package runtime

import (
	"time"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

const exitBacklog = 1024

// announceExit never blocks: the kubelet also finds exits by listing.
func (s *service) announceExit(c *container) {
	select {
	case s.exits <- &cri.ContainerEventResponse{
		ContainerId: c.id, ContainerEventType: cri.ContainerEventType_CONTAINER_STOPPED_EVENT,
		CreatedAt: time.Now().UnixNano(), PodSandboxStatus: c.sandbox.status(),
		ContainersStatuses: []*cri.ContainerStatus{c.status()},
	}:
	default:
	}
}

func (s *service) GetContainerEvents(_ *cri.GetEventsRequest, kubelet grpc.ServerStreamingServer[cri.ContainerEventResponse]) error {
	for {
		select {
		case <-kubelet.Context().Done():
			return nil
		case exit := <-s.exits:
			if err := kubelet.Send(exit); err != nil {
				return err
			}
		}
	}
}
