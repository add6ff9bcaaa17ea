package registrar

import (
	"bytes"
	"context"
	"encoding/pem"
	"slices"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

const maxRereads = 2

// Register makes the identity and the control plane exist with this certificate,
// and returns the control plane's node ID. If they do already, it writes nothing.
func (c *Claim) Register(ctx context.Context, certificate string) (string, error) {
	for rereads := 0; ; rereads++ {
		err := c.ensureRegistered(ctx, certificate)
		if err == nil {
			return c.plane.NodeID, nil
		}
		if !nsx.IsStale(err) || rereads == maxRereads {
			return "", err
		}
		if err := c.read(ctx); err != nil {
			return "", err
		}
	}
}

func (c *Claim) ensureRegistered(ctx context.Context, certificate string) error {
	if err := c.ensureIdentity(ctx, certificate); err != nil {
		return err
	}
	return c.ensureControlPlane(ctx, certificate)
}

// Prune deletes the account's certificates that its identity does not use.
func (c *Claim) Prune(ctx context.Context) error {
	for _, certificate := range c.certificates {
		if c.identity == nil || certificate.ID != c.identity.CertificateID {
			if err := c.registrar.NSX.DeleteCertificate(ctx, certificate.ID); err != nil {
				return err
			}
		}
	}
	c.certificates = nil
	return nil
}

func (c *Claim) ensureIdentity(ctx context.Context, certificate string) error {
	if c.identity == nil {
		return c.createIdentity(ctx, certificate)
	}
	current, err := c.registrar.NSX.Certificate(ctx, c.identity.CertificateID)
	switch {
	case nsx.IsNotFound(err):
	case err != nil:
		return err
	case samePEM(current.PEM, certificate):
		return nil
	case !slices.ContainsFunc(c.certificates, func(known nsx.Certificate) bool { return known.ID == current.ID }):
		c.certificates = append(c.certificates, current) // for Prune
	}
	id, err := c.importOnce(ctx, certificate)
	if err != nil {
		return err
	}
	if err := c.registrar.NSX.SetIdentityCertificate(ctx, c.identity.ID, id); err != nil {
		return err
	}
	c.identity.CertificateID = id
	return nil
}

func (c *Claim) createIdentity(ctx context.Context, certificate string) error {
	// An identity that was deleted by hand leaves its certificate, which would be refused as a duplicate.
	if err := c.Prune(ctx); err != nil {
		return err
	}
	created, err := c.registrar.NSX.CreateIdentity(ctx, nsx.Identity{
		Name:        c.Name,
		NodeID:      c.Name,
		IsProtected: true,
		Tags:        c.tags,
		Roles: []nsx.PathRoles{
			{Path: "/", Roles: []nsx.Role{{Name: "cluster_info_reader"}}},
			{Path: c.VPCPath, Roles: []nsx.Role{{Name: "ccp_internal_operator"}}},
		},
	}, certificate)
	if err != nil {
		return err
	}
	c.identity = &created
	return nil
}

// importOnce returns the certificate's ID, and imports it unless an earlier attempt did.
func (c *Claim) importOnce(ctx context.Context, certificate string) (string, error) {
	for _, known := range c.certificates {
		if samePEM(known.PEM, certificate) {
			return known.ID, nil
		}
	}
	return c.registrar.NSX.ImportCertificate(ctx, nsx.Certificate{DisplayName: c.Name, PEM: certificate, Tags: c.tags})
}

func (c *Claim) ensureControlPlane(ctx context.Context, certificate string) error {
	wanted := nsx.ControlPlane{ID: c.Name, Revision: nsx.FirstRevision, Tags: c.tags}
	if c.plane != nil {
		if samePEM(c.plane.Certificate, certificate) && c.plane.VPCPath == c.VPCPath {
			return nil
		}
		wanted = *c.plane
	}
	wanted.Certificate, wanted.VPCPath = certificate, c.VPCPath
	stored, err := c.registrar.NSX.PutControlPlane(ctx, wanted)
	if err != nil {
		return err
	}
	c.plane = &stored
	return nil
}

// samePEM compares content, since NSX need not keep our line breaks.
func samePEM(a, b string) bool {
	first, _ := pem.Decode([]byte(a))
	second, _ := pem.Decode([]byte(b))
	return first != nil && second != nil && bytes.Equal(first.Bytes, second.Bytes)
}
