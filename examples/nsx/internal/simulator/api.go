package simulator

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
)

// call is one request to the simulated API.
type call struct {
	*http.Request
	name    string
	account string // the cluster name that it is about, if any
	body    struct {
		Object
		CertificatePEM string `json:"certificate_pem"`
		IdentityID     string `json:"principal_identity_id"`
	}
}

// API returns the handler that stands in for an NSX Manager.
func (s *Simulator) API() http.Handler {
	const (
		trust = "/api/v1/trust-management"
		plane = "/policy/api/v1/infra/sites/default/enforcement-points/default/cluster-control-planes/{name}"
	)
	mux := http.NewServeMux()
	route := func(pattern, name string, handle func(*call) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, &call{Request: r, name: name}, handle) })
	}
	route("POST /api/session/create", loginCall, s.createSession)
	route("GET /api/v1/node/version", "version", s.version)
	route("GET /api/v1/search/query", "search", s.searchAmong(identityType, certificateType))
	route("GET /policy/api/v1/search/query", "searchPolicy", s.searchAmong(controlPlaneType))
	route("GET "+trust+"/principal-identities", "listIdentities", s.listIdentities)
	route("POST "+trust+"/principal-identities/with-certificate", "createIdentity", s.createIdentity)
	route("POST "+trust+"/principal-identities", "updateIdentity", s.updateIdentity)
	route("DELETE "+trust+"/principal-identities/{id}", "deleteIdentity", s.deleteIdentity)
	route("GET "+trust+"/certificates", "listCertificates", s.listCertificates)
	route("POST "+trust+"/certificates", "importCertificate", s.importCertificate)
	route("GET "+trust+"/certificates/{id}", "getCertificate", s.getCertificate)
	route("DELETE "+trust+"/certificates/{id}", "deleteCertificate", s.deleteCertificate)
	route("GET "+plane, "getControlPlane", s.getControlPlane)
	route("PUT "+plane, "putControlPlane", s.putControlPlane)
	route("DELETE "+plane, "deleteControlPlane", s.deleteControlPlane)
	return mux
}

// serve runs handle, under the lock, unless a fault gets in the way.
func (s *Simulator) serve(w http.ResponseWriter, c *call, handle func(*call) reply) {
	if err := c.readBody(); err != nil {
		refuse(http.StatusBadRequest, "The body is malformed: "+err.Error()).send(w)
		return
	}
	var answer reply
	perform := func() {
		if c.name == loginCall || s.authenticated(c.Request) {
			answer = handle(c)
		} else {
			answer = refuse(http.StatusForbidden, "The credentials are wrong or have expired")
		}
	}
	var fault *activeFault
	s.update(func() {
		c.account = s.accountOf(c)
		s.count(c)
		if fault = s.faultFor(c); fault == nil || fault.After {
			perform()
		}
	})
	if fault != nil {
		if failure, failed := fault.strike(c.Context()); failed {
			answer = failure
		} else if !fault.After {
			s.update(perform)
		}
	}
	answer.send(w)
}

func (c *call) readBody() error {
	if c.name == loginCall {
		return c.ParseForm()
	}
	// Only after the whole body is read does the server notice a client that leaves.
	content, err := io.ReadAll(io.LimitReader(c.Body, 1<<20))
	if err != nil || len(content) == 0 {
		return err
	}
	return json.Unmarshal(content, &c.body)
}

func (s *Simulator) accountOf(c *call) string {
	if object := s.objects[cmp.Or(c.PathValue("id"), c.body.IdentityID)]; object != nil {
		return object.DisplayName
	}
	return cmp.Or(c.PathValue("name"), c.body.Name, c.body.DisplayName)
}

func (s *Simulator) count(c *call) {
	for account := range map[string]bool{"": true, c.account: true} {
		if s.calls[account] == nil {
			s.calls[account] = map[string]int{}
		}
		s.calls[account][c.name]++
	}
}

func (s *Simulator) version(*call) reply {
	return reply{status: http.StatusOK, body: map[string]string{"product_version": cmp.Or(s.settings.Version, "4.2.0.0.0.1")}}
}
