package pki

import (
	"net/http"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
)

// VerifyOnce returns next, but verifies each client certificate only once, where the stock
// authenticator checks its signature in every request. The cluster's CA must never change.
// The certificate of frontProxyUser is not remembered, since it stands for whoever its headers name.
func VerifyOnce(next authenticator.Request, frontProxyUser string) authenticator.Request {
	return &verifiedCertificates{next: next, frontProxyUser: frontProxyUser}
}

type verifiedCertificates struct {
	next           authenticator.Request
	frontProxyUser string
	// responses has an *authenticator.Response for each certificate, by its DER.
	responses sync.Map
}

func (v *verifiedCertificates) AuthenticateRequest(request *http.Request) (*authenticator.Response, bool, error) {
	if request.TLS == nil || len(request.TLS.PeerCertificates) != 1 || request.Header.Get("Authorization") != "" {
		return v.next.AuthenticateRequest(request)
	}
	certificate := request.TLS.PeerCertificates[0]
	if known, found := v.responses.Load(string(certificate.Raw)); found && time.Now().Before(certificate.NotAfter) {
		return known.(*authenticator.Response), true, nil
	}
	response, ok, err := v.next.AuthenticateRequest(request)
	if err != nil || !ok {
		return response, ok, err
	}
	if name := certificate.Subject.CommonName; response.User.GetName() == name && name != v.frontProxyUser {
		v.responses.Store(string(certificate.Raw), response)
	}
	return response, true, nil
}
