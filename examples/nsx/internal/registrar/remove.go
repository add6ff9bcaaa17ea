package registrar

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

// holdings are the objects on NSX that were made for one account.
type holdings struct {
	planes, identities, certificates []string // IDs
}

// Owners returns the UIDs of this cluster's accounts that have anything on NSX.
func (r *Registrar) Owners(ctx context.Context) (sets.Set[string], error) {
	byOwner, err := r.holdingsByOwner(ctx, nsx.Tagged(clusterScope, r.Cluster))
	return sets.KeySet(byOwner), err
}

// Remove deletes all that was made for the account with this UID. It goes by
// tags, not by name, and so spares another account that holds the name.
func (r *Registrar) Remove(ctx context.Context, uid string) error {
	byOwner, err := r.holdingsByOwner(ctx, nsx.Tagged(uidScope, uid))
	if err != nil {
		return err
	}
	owned := byOwner[uid]
	// Each kind uses the next, so this is the order in which NSX lets them go.
	for _, kind := range []struct {
		ids    []string
		delete func(context.Context, string) error
	}{
		{owned.planes, r.NSX.DeleteControlPlane},
		{owned.identities, r.NSX.DeleteIdentity},
		{owned.certificates, r.NSX.DeleteCertificate},
	} {
		for _, id := range sets.List(sets.New(kind.ids...).Delete("")) {
			if err := kind.delete(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Registrar) holdingsByOwner(ctx context.Context, query nsx.Query) (map[string]holdings, error) {
	planes, err := r.NSX.SearchControlPlanes(ctx, query)
	if err != nil {
		return nil, err
	}
	identities, err := r.NSX.SearchIdentities(ctx, query)
	if err != nil {
		return nil, err
	}
	certificates, err := r.NSX.SearchCertificates(ctx, query)
	if err != nil {
		return nil, err
	}
	byOwner := map[string]holdings{}
	note := func(tags nsx.Tags, add func(*holdings)) {
		if uid := r.ownerOf(tags); uid != "" {
			owned := byOwner[uid]
			add(&owned)
			byOwner[uid] = owned
		}
	}
	for _, plane := range planes {
		note(plane.Tags, func(h *holdings) { h.planes = append(h.planes, plane.ID) })
	}
	for _, identity := range identities {
		note(identity.Tags, func(h *holdings) {
			h.identities = append(h.identities, identity.ID)
			h.certificates = append(h.certificates, identity.CertificateID)
		})
	}
	for _, certificate := range certificates {
		note(certificate.Tags, func(h *holdings) { h.certificates = append(h.certificates, certificate.ID) })
	}
	return byOwner, nil
}

func (r *Registrar) certificatesOf(ctx context.Context, uid string) ([]nsx.Certificate, error) {
	found, err := r.NSX.SearchCertificates(ctx, nsx.Tagged(uidScope, uid))
	return slices.DeleteFunc(found, func(certificate nsx.Certificate) bool { return r.ownerOf(certificate.Tags) != uid }), err
}
