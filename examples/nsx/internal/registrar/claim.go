package registrar

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

// Claim is one attempt to register an account whose name on NSX is free, or its own.
type Claim struct {
	Name    string
	VPCPath string

	registrar *Registrar
	owner     Owner
	tags      nsx.Tags

	identity     *nsx.Identity
	plane        *nsx.ControlPlane
	certificates []nsx.Certificate
}

// Claim reads what NSX has under the account's name, and fails if it is someone else's.
func (r *Registrar) Claim(ctx context.Context, account metav1.Object) (*Claim, error) {
	claim := &Claim{
		Name:      ClusterName(r.Cluster, account.GetNamespace(), account.GetName()),
		VPCPath:   fmt.Sprintf("/orgs/default/projects/%s/vpcs/%s-default-vpc", r.Cluster, account.GetNamespace()),
		registrar: r,
		owner:     OwnerFor(account),
		tags:      r.tagsFor(account),
	}
	if err := claim.read(ctx); err != nil {
		return nil, err
	}
	return claim, nil
}

func (c *Claim) read(ctx context.Context) error {
	found, err := c.registrar.read(ctx, c.owner)
	if err != nil {
		return err
	}
	c.identity, c.plane, c.certificates = nil, found.plane, found.certificates
	for _, identity := range found.identities {
		if err := c.checkHolder(identity.Tags); err != nil {
			return err
		}
		c.identity = &identity
	}
	if c.plane != nil {
		return c.checkHolder(c.plane.Tags)
	}
	return nil
}

func (c *Claim) checkHolder(tags nsx.Tags) error {
	if c.registrar.ownerOf(tags) == c.owner.UID {
		return nil
	}
	holder := "an object that no operator made"
	if uid := tags.Get(uidScope); uid != "" {
		holder = fmt.Sprintf("another account (UID %s, of cluster %s)", uid, tags.Get(clusterScope))
	}
	return fmt.Errorf("the name %s is held on NSX by %s; delete that, or give this account another name", c.Name, holder)
}
