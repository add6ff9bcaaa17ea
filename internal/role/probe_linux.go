package role

import (
	"github.com/seatrial/seatrial/internal/host"
	"github.com/seatrial/seatrial/internal/role/probe"
)

func init() { clusterRoles[host.ProbeRole] = probe.Main }
