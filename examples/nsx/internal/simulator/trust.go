package simulator

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
)

func (s *Simulator) createIdentity(c *call) reply {
	identity := c.body.Object
	if identity.Name == "" || identity.NodeID == "" || len(identity.RolesForPaths) == 0 {
		return refuse(http.StatusBadRequest, "name, node_id and roles_for_paths are required")
	}
	if s.has(func(o *Object) bool { return o.Name == identity.Name && o.NodeID == identity.NodeID }) {
		return refuse(http.StatusConflict, "An identity with this name and node_id exists")
	}
	if problem := s.certificateProblem(c.body.CertificatePEM); problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	certificate := s.add(Object{ResourceType: certificateType, DisplayName: identity.Name, PEM: c.body.CertificatePEM, Tags: identity.Tags})
	identity.ResourceType, identity.ID, identity.DisplayName, identity.CertificateID = identityType, "", identity.Name, certificate.ID
	return reply{status: http.StatusCreated, body: s.add(identity)}
}

// listIdentities has no pages, as on NSX.
func (s *Simulator) listIdentities(*call) reply {
	identities := list(s.objects, func(o *Object) bool { return o.ResourceType == identityType })
	return reply{status: http.StatusOK, body: map[string]any{"results": identities}}
}

func (s *Simulator) updateIdentity(c *call) reply {
	if c.URL.Query().Get("action") != "update_certificate" {
		return refuse(http.StatusBadRequest, "action must be update_certificate")
	}
	identity := s.get(identityType, c.body.IdentityID)
	if identity == nil || s.get(certificateType, c.body.CertificateID) == nil {
		return refuse(http.StatusNotFound, "No such identity or certificate")
	}
	identity.CertificateID = c.body.CertificateID
	identity.Revision++
	return reply{status: http.StatusOK, body: s.add(*identity)}
}

func (s *Simulator) deleteIdentity(c *call) reply {
	return s.remove(identityType, c.PathValue("id"))
}

func (s *Simulator) importCertificate(c *call) reply {
	if c.URL.Query().Get("action") != "import" {
		return refuse(http.StatusBadRequest, "action must be import")
	}
	if problem := s.certificateProblem(c.body.PEM); problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	certificate := s.add(Object{ResourceType: certificateType, DisplayName: c.body.DisplayName, PEM: c.body.PEM, Tags: c.body.Tags})
	return reply{status: http.StatusOK, body: map[string][]Object{"results": {certificate}}}
}

func (s *Simulator) listCertificates(c *call) reply {
	return s.page(c, list(s.objects, func(o *Object) bool { return o.ResourceType == certificateType }))
}

func (s *Simulator) getCertificate(c *call) reply {
	certificate := s.get(certificateType, c.PathValue("id"))
	if certificate == nil {
		return refuse(http.StatusNotFound, "No such certificate")
	}
	return reply{status: http.StatusOK, body: *certificate}
}

func (s *Simulator) deleteCertificate(c *call) reply {
	id := c.PathValue("id")
	if s.has(func(o *Object) bool { return o.CertificateID == id }) {
		return refuse(http.StatusBadRequest, "An identity uses this certificate")
	}
	return s.remove(certificateType, id)
}

func (s *Simulator) certificateProblem(text string) string {
	if !isCertificate(text) {
		return "This is no PEM certificate"
	}
	if s.has(func(o *Object) bool { return o.PEM == text }) {
		return "The store has this certificate already"
	}
	return ""
}

func isCertificate(text string) bool {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return false
	}
	_, err := x509.ParseCertificate(block.Bytes)
	return err == nil
}

func (s *Simulator) remove(resourceType, id string) reply {
	object := s.get(resourceType, id)
	if object == nil {
		return refuse(http.StatusNotFound, "No such "+resourceType)
	}
	delete(s.objects, id)
	s.index.record(*object, true)
	return reply{status: http.StatusNoContent}
}
