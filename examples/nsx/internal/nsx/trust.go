package nsx

import (
	"context"
	"errors"
	"net/http"
	"net/url"
)

const (
	identities   = "/api/v1/trust-management/principal-identities"
	certificates = "/api/v1/trust-management/certificates"
)

// Identity is a principal identity: a user that logs in with a certificate.
type Identity struct {
	ID            string      `json:"id,omitempty"`
	Name          string      `json:"name"`
	NodeID        string      `json:"node_id"`
	IsProtected   bool        `json:"is_protected"`
	CertificateID string      `json:"certificate_id,omitempty"`
	Roles         []PathRoles `json:"roles_for_paths"`
	Tags          Tags        `json:"tags"`
}

// PathRoles grants roles on a path and all beneath it.
type PathRoles struct {
	Path  string `json:"path"`
	Roles []Role `json:"roles"`
}

// Role names one of NSX's roles.
type Role struct {
	Name string `json:"role"`
}

// Certificate is an entry in NSX's trust store.
type Certificate struct {
	ID          string `json:"id,omitempty"`
	DisplayName string `json:"display_name"`
	PEM         string `json:"pem_encoded"`
	Tags        Tags   `json:"tags"`
}

// Identities returns all identities, as they are now.
func (c *Client) Identities(ctx context.Context) ([]Identity, error) {
	var list struct {
		Results []Identity `json:"results"`
	}
	err := c.call(ctx, http.MethodGet, identities, nil, &list)
	return list.Results, err
}

// CreateIdentity makes an identity together with its certificate.
func (c *Client) CreateIdentity(ctx context.Context, identity Identity, certificatePEM string) (created Identity, err error) {
	body := struct {
		Identity
		CertificatePEM string `json:"certificate_pem"`
	}{identity, certificatePEM}
	err = c.call(ctx, http.MethodPost, identities+"/with-certificate", body, &created)
	return created, err
}

// SetIdentityCertificate gives an identity another certificate. The old one stays in the store.
func (c *Client) SetIdentityCertificate(ctx context.Context, identityID, certificateID string) error {
	body := map[string]string{"principal_identity_id": identityID, "certificate_id": certificateID}
	return c.call(ctx, http.MethodPost, identities+"?action=update_certificate", body, nil)
}

// DeleteIdentity deletes an identity, if it exists. Its certificate stays in the store.
func (c *Client) DeleteIdentity(ctx context.Context, id string) error {
	return c.remove(ctx, identities+"/"+url.PathEscape(id))
}

// Certificates returns all certificates, as they are now.
func (c *Client) Certificates(ctx context.Context) ([]Certificate, error) {
	return allPages[Certificate](ctx, c, certificates, url.Values{})
}

// Certificate returns one certificate.
func (c *Client) Certificate(ctx context.Context, id string) (certificate Certificate, err error) {
	err = c.call(ctx, http.MethodGet, certificates+"/"+url.PathEscape(id), nil, &certificate)
	return certificate, err
}

// ImportCertificate adds a certificate to the store, and returns its ID.
func (c *Client) ImportCertificate(ctx context.Context, certificate Certificate) (string, error) {
	var imported struct {
		Results []Certificate `json:"results"`
	}
	if err := c.call(ctx, http.MethodPost, certificates+"?action=import", certificate, &imported); err != nil {
		return "", err
	}
	if len(imported.Results) == 0 {
		return "", errors.New("NSX accepted the certificate but returned no ID for it")
	}
	return imported.Results[0].ID, nil
}

// DeleteCertificate deletes a certificate, if it exists. NSX refuses while an identity uses it.
func (c *Client) DeleteCertificate(ctx context.Context, id string) error {
	return c.remove(ctx, certificates+"/"+url.PathEscape(id))
}
