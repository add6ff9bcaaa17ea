package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	adminUser         = "seatrial-admin"
	kubeletClientUser = "kube-apiserver-kubelet-client"
	adminGroup        = "system:masters"
	frontProxyUser    = "front-proxy-client"
	insideURL         = "https://" + network.ControlPlaneIP + ":" + apiPort
)

// keyPair is a certificate with its key, parsed and as PEM.
type keyPair struct {
	certificate     *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM []byte
}

// keys issues a cluster's certificates. After a failure it issues nothing more
// and keeps the error.
type keys struct {
	ca  keyPair
	err error
}

func newKeys(name string) *keys {
	k := &keys{}
	k.ca = k.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	return k
}

func (k *keys) client(user string, groups ...string) keyPair {
	return k.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

func (k *keys) server(hosts ...string) keyPair {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: hosts[0]}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return k.issue(template)
}

func (k *keys) issue(template *x509.Certificate) (pair keyPair) {
	if k.err == nil {
		pair, k.err = sign(template, k.ca)
	}
	return pair
}

// sign makes a certificate; with no issuer, it signs itself.
func sign(template *x509.Certificate, issuer keyPair) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(10, 0, 0)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	if issuer.key == nil {
		issuer = keyPair{certificate: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	if err != nil {
		return keyPair{}, err
	}
	certificate, parseErr := x509.ParseCertificate(der)
	keyPEM, marshalErr := keyutil.MarshalPrivateKeyToPEM(key)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return keyPair{certificate, key, certPEM, keyPEM}, errors.Join(parseErr, marshalErr)
}

func (k *keys) kubeconfig(server, user string, groups ...string) ([]byte, error) {
	const name = "seatrial"
	pair := k.client(user, groups...)
	if k.err != nil {
		return nil, k.err
	}
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: server, CertificateAuthorityData: k.ca.certPEM}},
		AuthInfos:      map[string]*api.AuthInfo{user: {ClientCertificateData: pair.certPEM, ClientKeyData: pair.keyPEM}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	})
}

// makeKeys writes the files that the components' flags name.
func (c *cluster) makeKeys() error {
	c.keys = newKeys("seatrial")
	frontProxy := newKeys("seatrial-front-proxy")
	files := map[string][]byte{}
	for name, pair := range map[string]keyPair{
		"ca": c.keys.ca,
		"apiserver": c.keys.server("kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc."+network.Domain,
			"localhost", "127.0.0.1", network.ControlPlaneIP, network.APIServiceIP),
		"kubelet-client":  c.keys.client(kubeletClientUser, adminGroup),
		"service-account": c.keys.client("service-account-signer"),
		"front-proxy-ca":  frontProxy.ca,
		"front-proxy":     frontProxy.client(frontProxyUser),
	} {
		files[name+".crt"], files[name+".key"] = pair.certPEM, pair.keyPEM
	}
	// As admins, the components need not wait for the default roles to be written.
	for _, component := range []string{"kube-controller-manager", "kube-scheduler", "seatrial-control-plane"} {
		files[component+".conf"], _ = c.keys.kubeconfig(insideURL, "system:"+component, adminGroup) // kept in c.keys.err
	}
	err := errors.Join(c.keys.err, frontProxy.err)
	if err == nil {
		c.client, err = kube.New(files["seatrial-control-plane.conf"])
	}
	if err != nil {
		return err
	}
	return noderoot.WriteFiles(dataDir, files)
}
