package controlplane

import (
	"net/http"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
)

// knownCertificates verifies a client's certificate once, where upstream checks its
// signature for each request. The cluster's CA never changes.
type knownCertificates struct {
	authenticator.Request
	answers sync.Map
}

func (k *knownCertificates) AuthenticateRequest(request *http.Request) (*authenticator.Response, bool, error) {
	if request.TLS == nil || len(request.TLS.PeerCertificates) != 1 || request.Header.Get("Authorization") != "" {
		return k.Request.AuthenticateRequest(request)
	}
	certificate := request.TLS.PeerCertificates[0]
	if known, found := k.answers.Load(string(certificate.Raw)); found && time.Now().Before(certificate.NotAfter) {
		return known.(*authenticator.Response), true, nil
	}
	answer, ok, err := k.Request.AuthenticateRequest(request)
	// A front proxy's certificate stands for whoever its headers name.
	if name := certificate.Subject.CommonName; ok && err == nil && answer.User.GetName() == name && name != frontProxyUser {
		k.answers.Store(string(certificate.Raw), answer)
	}
	return answer, ok, err
}
