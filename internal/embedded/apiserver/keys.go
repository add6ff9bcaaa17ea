package apiserver

import (
	"os"
	"path/filepath"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/pki"
)

// The files of WriteKeys that the controller manager needs too.
const (
	CACertFile            = "ca.crt"
	CAKeyFile             = "ca.key"
	ServiceAccountKeyFile = "service-account.key"
)

// WriteKeys generates a cluster's CA, and writes the certificates and keys that a server
// needs into dir. The serving certificate is for hosts.
func WriteKeys(dir string, hosts ...string) (*pki.CA, error) {
	ca, err := pki.NewCA("seatrial")
	if err != nil {
		return nil, err
	}
	frontProxyCA, err := pki.NewCA("seatrial-front-proxy")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for name, issue := range map[string]func() (pki.KeyPair, error){
		"ca":              func() (pki.KeyPair, error) { return ca.KeyPair, nil },
		"apiserver":       func() (pki.KeyPair, error) { return ca.Server(hosts...) },
		"kubelet-client":  func() (pki.KeyPair, error) { return ca.Client(kubeletClientUser, user.SystemPrivilegedGroup) },
		"service-account": func() (pki.KeyPair, error) { return ca.Client("service-account-signer") },
		"front-proxy-ca":  func() (pki.KeyPair, error) { return frontProxyCA.KeyPair, nil },
		"front-proxy":     func() (pki.KeyPair, error) { return frontProxyCA.Client(frontProxyUser) },
	} {
		pair, err := issue()
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".crt"), pair.CertPEM, 0o600); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".key"), pair.KeyPEM, 0o600); err != nil {
			return nil, err
		}
	}
	return ca, nil
}
