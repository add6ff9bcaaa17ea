// Package probe is the child process in which `doctor` tries the kernel features that an
// embedded cluster needs. It has namespaces of its own, so it leaves nothing behind.
package probe

import (
	"errors"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/proxy"
	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// scratch is where the probe mounts a tmpfs: a folder that every host has, and that the probe does not read.
const scratch = "/sys"

// Main waits until the parent has mapped the probe's user ids, and sends it the results.
func Main(parent *reexec.Link) error {
	var trial *host.PodTrial
	if err := parent.Receive(&trial); err != nil {
		return err
	}
	if trial != nil {
		failures, err := tryPod(trial.Cgroup)
		if err != nil {
			return err
		}
		return parent.Send(failures)
	}
	if err := mountBasics(); err != nil {
		return userns.ExplainRefusal(err)
	}
	return parent.Send([]host.CheckResult{
		host.FeatureResult("overlayfs", "containers' files", "overlay", mountOverlay()),
		host.FeatureResult("veth", "pods' networks", "veth", addVeth()),
		host.FeatureResult("nftables", "Services", "nf_tables nft_chain_nat nft_nat nft_masq nft_numgen nft_reject_ipv4", addRules()),
		tryPolicies(),
		host.FeatureResult("packet sockets", "connections out of the cluster", "af_packet", openPacketSocket()),
	})
}

// mountBasics tries the mounts that every node root needs, and mounts the scratch folder.
func mountBasics() error {
	mounts := []rootfs.Mount{{Target: "/proc", Type: "proc"}, {Target: "/sys", Type: "sysfs"}}
	if _, err := rootfs.Stage(rootfs.Mount{Type: "tmpfs"}, mounts); err != nil {
		return err
	}
	return unix.Mount("tmpfs", scratch, "tmpfs", 0, "")
}

func mountOverlay() error {
	if err := os.Chdir(scratch); err != nil {
		return err
	}
	for _, dir := range []string{"lower", "upper", "work", "root"} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	return unix.Mount("overlay", "root", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work,userxattr")
}

func addVeth() error {
	pair := &netlink.Veth{LinkAttrs: netlink.NewLinkAttrs(), PeerName: "far"}
	pair.Name = "near"
	return netlink.LinkAdd(pair)
}

// addRules programs a Service as a cluster would.
func addRules() error {
	services := netip.MustParsePrefix(network.ServiceRange)
	table, err := proxy.NewTable(proxy.TableOptions{Name: "probe", Pods: netip.PrefixFrom(services.Addr(), 30), Refused: services})
	if err != nil {
		// `doctor` names the missing modules itself, so it needs only the cause.
		if cause := errors.Unwrap(err); cause != nil {
			return cause
		}
		return err
	}
	at := func(port uint16) netip.AddrPort { return netip.AddrPortFrom(services.Addr().Next(), port) }
	return table.Set(proxy.Frontend{Address: at(1), Protocol: corev1.ProtocolTCP}, proxy.Route{Backends: []netip.AddrPort{at(2), at(3)}})
}

func openPacketSocket() error {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}
