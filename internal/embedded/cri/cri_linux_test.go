package cri

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
)

// A stub has no process, so these tests take the runtime through a container's life without a namespace.

func newStubService() *service {
	return &service{
		Options: Options{ProbedPort: func(string, string) int { return 0 }},
		exits:   make(chan *cri.ContainerEventResponse, exitBacklog),
	}
}

func addSandbox(t *testing.T, s *service, id string) *sandbox {
	box := &sandbox{id: id, config: &cri.PodSandboxConfig{LogDirectory: t.TempDir(), Labels: map[string]string{"pod": id}}}
	s.sandboxes.add(id, box)
	return box
}

func addStub(s *service, box *sandbox, id string, command ...string) *container {
	c := newContainer(box, &cri.ContainerConfig{
		Metadata: &cri.ContainerMetadata{Name: id},
		Image:    &cri.ImageSpec{UserSpecifiedImage: "redis"},
		Labels:   map[string]string{"name": id},
		LogPath:  id + ".log",
		Command:  command,
	})
	c.id, c.image = id, &imagefeed.Image{ID: imageset.StubID}
	s.containers.add(id, c)
	return c
}

func TestAStubRunsUntilItsPodStops(t *testing.T) {
	s := newStubService()
	box := addSandbox(t, s, "pod")
	c := addStub(s, box, "cache")
	_, err := s.StartContainer(t.Context(), &cri.StartContainerRequest{ContainerId: "cache"})
	must(t, err)
	if got := c.status(); got.State != cri.ContainerState_CONTAINER_RUNNING || got.StartedAt == 0 {
		t.Fatalf("got %v", got)
	}
	if err := s.start(c); err == nil {
		t.Error("it started twice")
	}
	const notice = "the image redis is a stub, so the container cache runs nothing"
	if got := readLog(t, c.status().LogPath); !slices.Equal(got, []string{"stderr F seatrial: " + notice}) {
		t.Errorf("got the log %q", got)
	}
	_, err = s.ExecSync(t.Context(), &cri.ExecSyncRequest{ContainerId: "cache", Cmd: []string{"true"}})
	if !strings.HasPrefix(fmt.Sprint(err), notice) {
		t.Errorf("exec: got %v", err)
	}
	if got := s.explainRefusal(box, errors.New("refused")).Error(); got != "refused; "+notice {
		t.Errorf("a connection: got %s", got)
	}

	for range 2 { // The kubelet may repeat the call.
		_, err = s.StopPodSandbox(t.Context(), &cri.StopPodSandboxRequest{PodSandboxId: "pod"})
		must(t, err)
	}
	if got := c.status(); got.State != cri.ContainerState_CONTAINER_EXITED || got.ExitCode != 0 || got.Reason != "Completed" {
		t.Errorf("got %v", got)
	}
	if len(s.exits) != 1 || (<-s.exits).ContainerId != "cache" {
		t.Error("the kubelet did not get exactly one event for the exit")
	}
}

func TestListsAreFiltered(t *testing.T) {
	s := newStubService()
	one, two := addSandbox(t, s, "one"), addSandbox(t, s, "two")
	addStub(s, one, "created")
	must(t, s.start(addStub(s, one, "exited", StubExit)))
	must(t, s.start(addStub(s, two, "running")))
	must(t, one.stop())
	for want, filter := range map[string]*cri.ContainerFilter{
		"created exited running": nil,
		"created exited":         {PodSandboxId: "one"},
		"created":                {Id: "created"},
		"exited":                 {State: &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_EXITED}},
		"running":                {LabelSelector: map[string]string{"name": "running"}},
		"":                       {Id: "running", PodSandboxId: "one"},
	} {
		response, err := s.ListContainers(t.Context(), &cri.ListContainersRequest{Filter: filter})
		must(t, err)
		if got := idsOf(response.Containers); got != want {
			t.Errorf("%v: got the containers %q, want %q", filter, got, want)
		}
	}
	for want, filter := range map[string]*cri.PodSandboxFilter{
		"one two": nil,
		"one":     {LabelSelector: map[string]string{"pod": "one"}},
		"two":     {State: &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY}},
		"":        {Id: "three"},
	} {
		response, err := s.ListPodSandbox(t.Context(), &cri.ListPodSandboxRequest{Filter: filter})
		must(t, err)
		if got := idsOf(response.Items); got != want {
			t.Errorf("%v: got the sandboxes %q, want %q", filter, got, want)
		}
	}
}

func idsOf[T interface{ GetId() string }](items []T) string {
	var ids []string
	for _, item := range items {
		ids = append(ids, item.GetId())
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func TestAnUnknownContainerIsNotFoundButCanBeStoppedAndRemoved(t *testing.T) {
	s := newStubService()
	if _, err := s.ContainerStatus(t.Context(), &cri.ContainerStatusRequest{ContainerId: "gone"}); status.Code(err) != codes.NotFound {
		t.Errorf("got %v, want NotFound", err)
	}
	_, err := s.StopContainer(t.Context(), &cri.StopContainerRequest{ContainerId: "gone"})
	must(t, err)
	_, err = s.RemoveContainer(t.Context(), &cri.RemoveContainerRequest{ContainerId: "gone"})
	must(t, err)
}

func TestListeningPattern(t *testing.T) {
	for line, want := range map[string]bool{
		"0: 00000000:1F90 00000000:0000 0A 00000000:00000000":                                 true,
		"0: 00000000000000000000000000000000:1F90 00000000000000000000000000000000:0000 0A 0": true,
		"0: 00000000:1F91 00000000:0000 0A 00000000:00000000":                                 false,
		"1: 0100007F:1F90 0100007F:C350 01 00000000:00000000":                                 false,
	} {
		if got := listeningPattern(8080).MatchString(line); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}
