package registrar

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

// Owners returns this cluster's accounts that NSX's search finds anything for. The search
// lags, so an account may be missing from them, or may have nothing on NSX any more.
func (r *Registrar) Owners(ctx context.Context) (sets.Set[Owner], error) {
	found, err := r.NSX.SearchTags(ctx, nsx.Tagged(clusterScope, r.Cluster))
	if err != nil {
		return nil, err
	}
	owners := sets.New[Owner]()
	for _, tags := range found {
		owner := Owner{Namespace: tags.Get(namespaceScope), Name: tags.Get(nameScope), UID: r.ownerOf(tags)}
		if owner.Namespace != "" && owner.Name != "" && owner.UID != "" {
			owners.Insert(owner)
		}
	}
	return owners, nil
}

// Remove deletes all that was made for the account, and reports whether there was anything.
// It goes by the UID in the tags, and so spares another account that holds the name.
func (r *Registrar) Remove(ctx context.Context, owner Owner) (bool, error) {
	found, err := r.read(ctx, owner)
	if err != nil {
		return false, err
	}
	var planes, identities, certificates []string // IDs
	if found.plane != nil && r.ownerOf(found.plane.Tags) == owner.UID {
		planes = append(planes, found.plane.ID)
	}
	for _, identity := range found.identities {
		if r.ownerOf(identity.Tags) == owner.UID {
			identities = append(identities, identity.ID)
			certificates = append(certificates, identity.CertificateID)
		}
	}
	for _, certificate := range found.certificates {
		certificates = append(certificates, certificate.ID)
	}
	// Each kind uses the next, so this is the order in which NSX lets them go.
	for _, kind := range []struct {
		ids    []string
		delete func(context.Context, string) error
	}{
		{planes, r.NSX.DeleteControlPlane},
		{identities, r.NSX.DeleteIdentity},
		{certificates, r.NSX.DeleteCertificate},
	} {
		for _, id := range sets.List(sets.New(kind.ids...).Delete("")) {
			if err := kind.delete(ctx, id); err != nil {
				return false, err
			}
		}
	}
	return len(planes)+len(identities)+len(certificates) > 0, nil
}
