// Package keypair makes and checks an account's self-signed certificate, and says when it is due.
package keypair

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"
)

const (
	day              = 24 * time.Hour
	fixedLifetime    = 3650 * day
	rotatingLifetime = 365 * day
	renewalWindow    = 7 * day
	// NSX's clock may be behind ours.
	clockSkew = 5 * time.Minute
)

// Pair is a certificate and its private key, both in PEM.
type Pair struct {
	Certificate, Key []byte

	notBefore, notAfter time.Time
}

// Issue makes an RSA-2048 key and a certificate for it.
func Issue(commonName string, rotating bool, now time.Time) (*Pair, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, fmt.Errorf("making a key: %w", err)
	}
	lifetime := fixedLifetime
	if rotating {
		lifetime = rotatingLifetime
	}
	start := now.Add(-clockSkew)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             start,
		NotAfter:              start.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("signing the certificate: %w", err)
	}
	return Parse(commonName,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// Parse accepts a certificate for commonName, with the key that belongs to it.
func Parse(commonName string, certificate, key []byte) (*Pair, error) {
	parsed, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	leaf := parsed.Leaf
	if leaf.Subject.CommonName != commonName {
		return nil, fmt.Errorf("the certificate is for %q, not %q", leaf.Subject.CommonName, commonName)
	}
	return &Pair{
		// Encoding it afresh drops whatever else the text held, such as a key that must not reach NSX.
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Raw}),
		Key:         key,
		notBefore:   leaf.NotBefore,
		notAfter:    leaf.NotAfter,
	}, nil
}

// Due returns when the pair must be replaced.
func (p *Pair) Due(rotating bool) time.Time {
	switch {
	case !rotating:
		return p.notAfter
	case p.notAfter.Sub(p.notBefore) > rotatingLifetime:
		return p.notBefore // It dates from before rotation was turned on.
	default:
		return p.notAfter.Add(-renewalWindow)
	}
}
