package registrar

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

// objects are what NSX has that bears on one account.
type objects struct {
	// These have the account's name, but may be someone else's.
	identities []nsx.Identity
	plane      *nsx.ControlPlane
	// These have the account's UID.
	certificates []nsx.Certificate
}

// read never uses NSX's search, which is seconds behind. Acting on it would create an
// identity twice, leave a new one behind, or delete the control plane of a successor.
// Identities and certificates have IDs that NSX picks, so they must be found in its lists.
func (r *Registrar) read(ctx context.Context, owner Owner) (objects, error) {
	name := ClusterName(r.Cluster, owner.Namespace, owner.Name)
	plane, err := r.NSX.ControlPlane(ctx, name)
	if err != nil {
		return objects{}, err
	}
	identities, err := r.NSX.Identities(ctx)
	if err != nil {
		return objects{}, err
	}
	certificates, err := r.NSX.Certificates(ctx)
	if err != nil {
		return objects{}, err
	}
	identities = slices.DeleteFunc(identities, func(i nsx.Identity) bool { return i.Name != name })
	certificates = slices.DeleteFunc(certificates, func(c nsx.Certificate) bool { return r.ownerOf(c.Tags) != owner.UID })
	return objects{identities: identities, plane: plane, certificates: certificates}, nil
}
