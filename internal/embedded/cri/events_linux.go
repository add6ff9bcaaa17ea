package cri

import (
	"time"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// exitBacklog is how many events may wait for the kubelet.
const exitBacklog = 1024

func (s *service) notifyExit(c *container) { s.sendStopEvent(c.sandbox, c.id, c.status()) }

// requestRelists makes the kubelet look at pods again. It sends an event that says that
// the sandbox stopped, which the kubelet does not believe but checks by listing.
func (s *service) requestRelists() {
	for uid := range s.Relists {
		for _, box := range s.sandboxes.all() {
			if box.config.GetMetadata().GetUid() == uid {
				s.sendStopEvent(box, box.id)
				break
			}
		}
	}
}

// sendStopEvent drops the event if the backlog is full, since the kubelet also finds exits by listing.
func (s *service) sendStopEvent(box *sandbox, id string, statuses ...*cri.ContainerStatus) {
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
