package simulator

import (
	"net/http"

	"github.com/google/uuid"
)

func (s *Simulator) getControlPlane(c *call) reply {
	plane := s.get(controlPlaneType, c.PathValue("name"))
	if plane == nil {
		return refuse(http.StatusNotFound, "No such control plane")
	}
	return reply{status: http.StatusOK, body: *plane}
}

func (s *Simulator) putControlPlane(c *call) reply {
	plane := c.body.Object
	if plane.ResourceType != controlPlaneType || plane.VHCPath == "" || !isCertificate(plane.Certificate) {
		return refuse(http.StatusBadRequest, "resource_type "+controlPlaneType+", vhc_path and a PEM certificate are required")
	}
	plane.ID, plane.DisplayName, plane.NodeID = c.PathValue("name"), c.PathValue("name"), uuid.NewString()
	if old := s.get(controlPlaneType, plane.ID); old != nil {
		if plane.Revision != old.Revision {
			return refuse(http.StatusPreconditionFailed, "The control plane has another revision")
		}
		plane.NodeID, plane.Revision = old.NodeID, old.Revision+1
	}
	return reply{status: http.StatusOK, body: s.add(plane)}
}

func (s *Simulator) deleteControlPlane(c *call) reply {
	if c.URL.Query().Get("cascade") != "true" {
		return refuse(http.StatusBadRequest, "cascade must be true")
	}
	return s.remove(controlPlaneType, c.PathValue("name"))
}
