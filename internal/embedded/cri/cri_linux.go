// Package cri is the container runtime that a node's kubelet talks to. It
// builds pods from Linux namespaces and needs no other program.
package cri

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/tools/record"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-streaming/pkg/streaming"

	"github.com/seatrial/seatrial/internal/embedded/cri/largeids"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/proxy"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

const (
	sandboxesDir  = noderoot.PrivateDir + "/sandboxes"
	containersDir = noderoot.PrivateDir + "/containers"
)

// Options describe the node.
type Options struct {
	Address netip.Addr
	Pods    netip.Prefix
	// SingleID says that the cluster has one user id.
	SingleID bool
	// LargeIDs has edited the pods that the kubelet sees.
	LargeIDs *largeids.Table
	Images   *imagefeed.Client
	// LauncherEnv lets this binary be executed again.
	LauncherEnv []string
	// Cgroup is the cluster's. It is zero if there is none.
	Cgroup cgroup.Set
	Events record.EventRecorder
	// Storage says where the pods' files are.
	Storage noderoot.Storage
	// ReportDisk is told when their disk becomes full, and when it has room again.
	ReportDisk func(DiskReport) error
	// Announce returns when network policies hold for a pod's address.
	Announce func(network.Attachment) error
	// ProbedPort returns the port that a container's first probe connects to, or 0.
	ProbedPort func(podUID, container string) int
	// Relists has the UIDs of pods that the kubelet is to look at again.
	Relists <-chan string
}

type service struct {
	cri.UnimplementedRuntimeServiceServer
	Options
	network   *network.Pods
	hostPorts func() (*proxy.Table, error)
	streams   streaming.Server
	exits     chan *cri.ContainerEventResponse

	disk diskWatch

	sandboxes  registry[*sandbox]
	containers registry[*container]
	meter      meter
}

// NodeMeter measures a whole node.
type NodeMeter func() (cgroup.Usage, error)

// Serve answers the kubelet on a Unix socket, from when it returns until the
// process ends. If serving fails, it calls failed.
func Serve(socket string, options Options, failed func(error)) (NodeMeter, error) {
	pods, err := network.NewPods(options.Pods)
	if err != nil {
		return nil, err
	}
	s := &service{Options: options, network: pods, exits: make(chan *cri.ContainerEventResponse, exitBacklog)}
	s.hostPorts = sync.OnceValues(func() (*proxy.Table, error) {
		return proxy.NewTable(proxy.TableOptions{Name: "host-ports", Pods: options.Pods})
	})
	if err := s.serveStreams(failed); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	go s.requestRelists()
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, s)
	cri.RegisterImageServiceServer(server, &imageService{feed: options.Images})
	go func() { failed(fmt.Errorf("the container runtime stopped: %w", server.Serve(listener))) }()
	return s.nodeUsage, nil
}

func (*service) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{Version: "0.1.0", RuntimeName: "seatrial", RuntimeVersion: "1.0.0", RuntimeApiVersion: "v1"}, nil
}

func (*service) Status(context.Context, *cri.StatusRequest) (*cri.StatusResponse, error) {
	return &cri.StatusResponse{
		Status: &cri.RuntimeStatus{Conditions: []*cri.RuntimeCondition{
			{Type: cri.RuntimeReady, Status: true}, {Type: cri.NetworkReady, Status: true},
		}},
		RuntimeHandlers: []*cri.RuntimeHandler{{Features: &cri.RuntimeHandlerFeatures{RecursiveReadOnlyMounts: true}}},
		Features:        &cri.RuntimeFeatures{SupplementalGroupsPolicy: true},
	}, nil
}

func (*service) RuntimeConfig(context.Context, *cri.RuntimeConfigRequest) (*cri.RuntimeConfigResponse, error) {
	return &cri.RuntimeConfigResponse{Linux: &cri.LinuxRuntimeConfiguration{CgroupDriver: cri.CgroupDriver_CGROUPFS}}, nil
}

// UpdateRuntimeConfig tells us the pod range, which Options has already.
func (*service) UpdateRuntimeConfig(context.Context, *cri.UpdateRuntimeConfigRequest) (*cri.UpdateRuntimeConfigResponse, error) {
	return &cri.UpdateRuntimeConfigResponse{}, nil
}

// registry holds sandboxes or containers by id.
type registry[T any] struct {
	mu    sync.Mutex
	items map[string]T
}

func (r *registry[T]) add(id string, item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.items == nil {
		r.items = map[string]T{}
	}
	r.items[id] = item
}

func (r *registry[T]) remove(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.items, id)
}

func (r *registry[T]) find(id string) (T, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	item, found := r.items[id]
	return item, found
}

// get is find with the error that the kubelet recognises.
func (r *registry[T]) get(id string) (T, error) {
	item, found := r.find(id)
	if !found {
		return item, status.Errorf(codes.NotFound, "%s not found", id)
	}
	return item, nil
}

func (r *registry[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.items))
}

func newID() string {
	id := make([]byte, 32)
	_, _ = rand.Read(id) // never fails
	return hex.EncodeToString(id)
}

// matchesID reports whether an id passes a filter, which passes all if it is empty.
func matchesID(filter, id string) bool { return filter == "" || filter == id }

func matchesLabels(selector, labels map[string]string) bool {
	for key, value := range selector {
		if labels[key] != value {
			return false
		}
	}
	return true
}
