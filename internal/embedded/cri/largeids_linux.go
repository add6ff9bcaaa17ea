package cri

import (
	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// processOf returns the container's process, with the ids that its pod or image asked for.
func (s *service) processOf(c *container) (launch.Process, error) {
	originals := s.LargeIDs.Originals(c.sandbox.config.GetMetadata().GetUid())
	restoreIDs(c.security(), originals)
	p, err := c.processSpec(s.SingleID)
	if err != nil {
		return p, err
	}
	// The kubelet has not seen the ids that come from the image or from a volume.
	for _, id := range append([]int{p.UID, p.GID}, p.Groups...) {
		if standIn := s.LargeIDs.StandIn(id); standIn != id {
			originals[standIn] = id
		}
	}
	if len(originals) == 0 {
		return p, nil
	}
	// In a nested user namespace, capabilities do not reach the pod's network or the node.
	const administers = 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_SYS_ADMIN
	if p.UID == 0 && p.Capabilities&administers != 0 {
		p.GID = s.LargeIDs.StandIn(p.GID)
		for i, group := range p.Groups {
			p.Groups[i] = s.LargeIDs.StandIn(group)
		}
		return p, nil
	}
	p.UserMap, p.GroupMap = userns.Own().Renamed(originals)
	return p, nil
}

// restoreIDs takes the stand-ins out of what the kubelet asks for.
func restoreIDs(security *cri.LinuxContainerSecurityContext, originals map[int]int) {
	restore := func(id *int64) {
		if original, found := originals[int(*id)]; found {
			*id = int64(original)
		}
	}
	for _, id := range []*cri.Int64Value{security.GetRunAsUser(), security.GetRunAsGroup()} {
		if id != nil {
			restore(&id.Value)
		}
	}
	groups := security.GetSupplementalGroups()
	for i := range groups {
		restore(&groups[i])
	}
}
