package cri

import (
	"slices"
	"time"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

const exitBacklog = 1024

func (s *service) announceExit(c *container) { s.announce(c.sandbox, c.id, c.status()) }

// requestRelists does so with the news of an exit, which the kubelet takes only as a cue to look.
func (s *service) requestRelists() {
	for uid := range s.Relists {
		boxes := s.sandboxes.all()
		if i := slices.IndexFunc(boxes, func(box *sandbox) bool { return box.config.GetMetadata().GetUid() == uid }); i >= 0 {
			s.announce(boxes[i], boxes[i].id)
		}
	}
}

// announce never blocks: the kubelet also finds exits by listing.
func (s *service) announce(box *sandbox, id string, statuses ...*cri.ContainerStatus) {
	select {
	case s.exits <- &cri.ContainerEventResponse{
		ContainerId: id, ContainerEventType: cri.ContainerEventType_CONTAINER_STOPPED_EVENT,
		CreatedAt: time.Now().UnixNano(), PodSandboxStatus: box.status(), ContainersStatuses: statuses,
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
