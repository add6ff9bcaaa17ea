// Package registrar keeps an account's three objects on NSX: an identity, its
// certificate and a control plane. It remembers nothing between attempts. Each
// reads NSX and does what is missing, so one that is cut short is finished by the next.
package registrar

import (
	"context"
	"crypto/sha1"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

const (
	clusterScope   = "nsx-op/cluster"
	namespaceScope = "nsx-op/namespace"
	nameScope      = "nsx-op/nsx_service_account_name"
	uidScope       = "nsx-op/nsx_service_account_uid"

	maxNameLength = 255
)

var (
	oldestVersion         = version.MustParseGeneric("4.0.1")
	oldestRotatingVersion = version.MustParseGeneric("4.1.3")
)

// Registrar acts on NSX for the accounts of one Kubernetes cluster.
type Registrar struct {
	NSX *nsx.Client
	// Cluster tells this Kubernetes cluster from others on the same NSX.
	Cluster string
}

// Owner names an account, which may no longer exist.
type Owner struct{ Namespace, Name, UID string }

// OwnerFor returns the Owner that stands for an account.
func OwnerFor(account metav1.Object) Owner {
	return Owner{Namespace: account.GetNamespace(), Name: account.GetName(), UID: string(account.GetUID())}
}

// CheckVersion fails if NSX is too old. It asks every time, so an upgrade needs no restart.
func (r *Registrar) CheckVersion(ctx context.Context, rotating bool) error {
	release, err := r.NSX.Version(ctx)
	switch {
	case err != nil:
		return err
	case release.LessThan(oldestVersion):
		return fmt.Errorf("NSX %s is too old; upgrade it to %s or later", release, oldestVersion)
	case rotating && release.LessThan(oldestRotatingVersion):
		return fmt.Errorf("NSX %s is too old to rotate certificates; upgrade it to %s or later, or unset spec.enableCertRotation",
			release, oldestRotatingVersion)
	}
	return nil
}

// ClusterName returns the name of an account's objects on NSX. Two accounts can
// have the same one: a-b/c and a/b-c do.
func ClusterName(cluster, namespace, name string) string {
	full := strings.ReplaceAll(cluster+"-"+namespace+"-"+name, ":", "_")
	if len(full) <= maxNameLength {
		return full
	}
	digest := sha1.Sum([]byte(full))
	suffix := fmt.Sprintf("-%x", digest[:4])
	return full[:maxNameLength-len(suffix)] + suffix
}

func (r *Registrar) tagsFor(account metav1.Object) nsx.Tags {
	return nsx.Tags{
		{Scope: clusterScope, Value: r.Cluster},
		{Scope: namespaceScope, Value: account.GetNamespace()},
		{Scope: nameScope, Value: account.GetName()},
		{Scope: uidScope, Value: string(account.GetUID())},
	}
}

// ownerOf returns the UID of the account that an object was made for, or "" if
// it is not of this cluster.
func (r *Registrar) ownerOf(tags nsx.Tags) string {
	if tags.Get(clusterScope) != r.Cluster {
		return ""
	}
	return tags.Get(uidScope)
}
