package cri

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/embedded/namespace"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/proxy"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

var errSandboxStopped = errors.New("the pod's sandbox is stopped")

// sandbox is what a pod's containers share. It has no process, unless they
// share their process ids.
type sandbox struct {
	id      string
	config  *cri.PodSandboxConfig
	handler string
	created time.Time
	address netip.Addr

	// A nil namespace is the node's; for pid, each container has its own.
	net, ipc, uts, pid *os.File

	// inUse is read-locked while the namespaces are being joined.
	inUse   sync.RWMutex
	stopped atomic.Bool
	// undo has the steps that stop takes, in reverse order.
	undo []func() error
}

func (b *sandbox) path(name string) string { return filepath.Join(sandboxesDir, b.id, name) }

func (b *sandbox) namespaceOptions() *cri.NamespaceOption {
	return b.config.GetLinux().GetSecurityContext().GetNamespaceOptions()
}

// within runs work in the pod's namespaces, and in the PID namespace pid.
func (b *sandbox) within(pid *os.File, work func() error) error {
	b.inUse.RLock()
	defer b.inUse.RUnlock()
	if b.stopped.Load() {
		return errSandboxStopped
	}
	return namespace.Within([]*os.File{b.net, b.ipc, b.uts, pid}, work)
}

func (s *service) setUp(b *sandbox) error {
	if users := b.namespaceOptions().GetUsernsOptions(); users != nil && users.GetMode() != cri.NamespaceMode_NODE {
		return errors.New("the embedded cluster does not support hostUsers: false")
	}
	if err := b.makeNamespaces(); err != nil {
		return err
	}
	if b.net != nil {
		if err := s.connect(b); err != nil {
			return err
		}
	}
	if err := b.within(nil, b.configure); err != nil {
		return err
	}
	if b.namespaceOptions().GetPid() == cri.NamespaceMode_POD {
		return s.startPause(b)
	}
	return nil
}

func (b *sandbox) makeNamespaces() error {
	var err error
	if b.namespaceOptions().GetNetwork() != cri.NamespaceMode_NODE {
		if b.net, err = b.newNamespace("net"); err != nil {
			return err
		}
		if b.uts, err = b.newNamespace("uts"); err != nil {
			return err
		}
	}
	if b.namespaceOptions().GetIpc() != cri.NamespaceMode_NODE {
		b.ipc, err = b.newNamespace("ipc")
	}
	return err
}

func (b *sandbox) newNamespace(kind string) (*os.File, error) {
	file, err := namespace.New(kind)
	if err != nil {
		return nil, err
	}
	b.undo = append(b.undo, file.Close)
	return file, nil
}

// connect gives a pod its address and its host ports.
func (s *service) connect(b *sandbox) error {
	address, err := s.network.Connect(b.net)
	if err != nil {
		return err
	}
	b.address = address
	b.undo = append(b.undo, func() error { return s.network.Disconnect(address) })
	b.undo = append(b.undo, func() error { return s.Announce(network.Attachment{Address: address}) })
	pod := b.config.GetMetadata()
	attachment := network.Attachment{Address: address, Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: pod.GetUid()}
	if err := s.Announce(attachment); err != nil {
		return fmt.Errorf("applying network policies: %w", err)
	}
	for _, port := range b.config.GetPortMappings() {
		if port.GetHostPort() == 0 {
			continue
		}
		table, err := s.hostPorts()
		if err != nil {
			return err
		}
		frontend := hostPortFrontend(s.Address, port)
		backend := netip.AddrPortFrom(address, uint16(port.GetContainerPort()))
		if err := table.Set(frontend, proxy.Route{Backends: []netip.AddrPort{backend}}); err != nil {
			return fmt.Errorf("opening host port %d: %w", port.GetHostPort(), err)
		}
		b.undo = append(b.undo, func() error { return table.Delete(frontend) })
	}
	return nil
}

// hostPortFrontend returns where a host port is opened: on its hostIP if it has one, or else on the node's address.
func hostPortFrontend(node netip.Addr, port *cri.PortMapping) proxy.Frontend {
	host := node
	if chosen, err := netip.ParseAddr(port.GetHostIp()); err == nil && !chosen.IsUnspecified() {
		host = chosen
	}
	return proxy.Frontend{
		Address:  netip.AddrPortFrom(host, uint16(port.GetHostPort())),
		Protocol: corev1.Protocol(port.GetProtocol().String()),
	}
}

// configure runs in the pod's namespaces, and sets their host name and sysctls. It also mounts
// the filesystems that belong to them, which a container in a nested user namespace may not.
func (b *sandbox) configure() error {
	sysctls := map[string]string{}
	if b.net != nil {
		sysctls["net.ipv4.ip_unprivileged_port_start"] = "0"
		if err := unix.Sethostname([]byte(b.config.GetHostname())); err != nil {
			return fmt.Errorf("setting the host name: %w", err)
		}
	}
	maps.Copy(sysctls, b.config.GetLinux().GetSysctls())
	if err := network.SetSysctls(sysctls); err != nil {
		return err
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	files := map[string][]byte{"hostname": []byte(hostname + "\n"), "resolv.conf": resolverFile(b.config.GetDnsConfig())}
	if err := noderoot.WriteFiles(b.path(""), files); err != nil {
		return err
	}
	shm := rootfs.Mount{Target: b.path("shm"), Type: "tmpfs", Options: "mode=1777,size=65536k"}
	if b.ipc == nil {
		shm = rootfs.Mount{Target: shm.Target, Source: "/dev/shm"}
	}
	for _, mount := range []rootfs.Mount{shm, {Target: b.path("sys"), Type: "sysfs"}, {Target: b.path("mqueue"), Type: "mqueue"}} {
		if err := rootfs.Attach(mount); err != nil {
			return err
		}
		b.undo = append(b.undo, func() error { return unix.Unmount(mount.Target, unix.MNT_DETACH) })
	}
	return nil
}

func resolverFile(config *cri.DNSConfig) []byte {
	var text []byte
	if searches := config.GetSearches(); len(searches) > 0 {
		text = fmt.Appendln(text, "search", strings.Join(searches, " "))
	}
	for _, server := range config.GetServers() {
		text = fmt.Appendln(text, "nameserver", server)
	}
	if options := config.GetOptions(); len(options) > 0 {
		text = fmt.Appendln(text, "options", strings.Join(options, " "))
	}
	return text
}

// startPause starts process 1 of the PID namespace that a pod's containers share.
func (s *service) startPause(b *sandbox) error {
	pause, err := s.spawn(b, spawnRequest{spec: launch.Spec{Task: launch.Pause}, cloneFlags: unix.CLONE_NEWPID})
	if err != nil {
		return err
	}
	b.undo = append(b.undo, func() error {
		_ = pause.Kill()
		_, err := pause.Wait()
		return err
	})
	if b.pid, err = namespace.Open(pause.Pid, "pid"); err != nil {
		return err
	}
	b.undo = append(b.undo, b.pid.Close)
	return nil
}

// stop releases the pod's network and namespaces. It may be called again.
func (b *sandbox) stop() error {
	b.inUse.Lock()
	defer b.inUse.Unlock()
	var errs []error
	for _, undo := range slices.Backward(b.undo) {
		errs = append(errs, undo())
	}
	b.undo = nil
	b.stopped.Store(true)
	return errors.Join(errs...)
}

func (b *sandbox) removeFiles() error { return os.RemoveAll(b.path("")) }

func (b *sandbox) status() *cri.PodSandboxStatus {
	current := &cri.PodSandboxStatus{
		Id: b.id, Metadata: b.config.GetMetadata(), CreatedAt: b.created.UnixNano(), RuntimeHandler: b.handler,
		Labels: b.config.GetLabels(), Annotations: b.config.GetAnnotations(),
		Network: &cri.PodSandboxNetworkStatus{},
		Linux:   &cri.LinuxPodSandboxStatus{Namespaces: &cri.Namespace{Options: b.namespaceOptions()}},
	}
	if b.stopped.Load() {
		current.State = cri.PodSandboxState_SANDBOX_NOTREADY
	}
	// Kept after the stop, so that a pod which ends at once still shows its address.
	if b.address.IsValid() {
		current.Network.Ip = b.address.String()
	}
	return current
}
