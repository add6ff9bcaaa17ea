package account

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/keypair"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	operatorName   = "nsx-operator"
)

// slot is a place for a key pair in the Secret.
type slot struct{ certificate, key string }

var (
	currentSlot = slot{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}
	// A renewal waits here until NSX has accepted it, so that the guest keeps a pair that works.
	nextSlot = slot{"next.crt", "next.key"}
)

// read returns nil if the slot is empty or damaged.
func (s slot) read(secret *corev1.Secret, commonName string) *keypair.Pair {
	pair, _ := keypair.Parse(commonName, secret.Data[s.certificate], secret.Data[s.key])
	return pair
}

func (s slot) write(secret *corev1.Secret, pair *keypair.Pair) {
	secret.Data[s.certificate], secret.Data[s.key] = pair.Certificate, pair.Key
}

func secretKey(account *v1alpha1.NSXServiceAccount) client.ObjectKey {
	return client.ObjectKey{Namespace: account.Namespace, Name: account.Name + "-nsx-cert"}
}

// storeKeyPair returns the pair that NSX should have, once it is safe in the Secret.
func (r *Reconciler) storeKeyPair(
	ctx context.Context, account *v1alpha1.NSXServiceAccount, commonName string,
) (*corev1.Secret, *keypair.Pair, error) {
	secret, err := r.ownSecret(ctx, account)
	if err != nil {
		return nil, nil, err
	}
	rotating, now := account.Spec.EnableCertRotation, r.Clock.Now()
	current := currentSlot.read(secret, commonName)
	for _, pair := range []*keypair.Pair{nextSlot.read(secret, commonName), current} {
		if pair != nil && now.Before(pair.Due(rotating)) {
			return secret, pair, nil
		}
	}
	pair, err := keypair.Issue(commonName, rotating, now)
	if err != nil {
		return nil, nil, err
	}
	place, why := currentSlot, "Issued a certificate, since the Secret held no usable one"
	if current != nil {
		place, why = nextSlot, "Issued a certificate to replace the one that is due"
	}
	if err := r.editSecret(ctx, account, secret, func() { place.write(secret, pair) }); err != nil {
		return nil, nil, err
	}
	r.Events.Eventf(account, secret, corev1.EventTypeNormal, "CertificateIssued", "Issue", "%s", why)
	return secret, pair, nil
}

// publishKeyPair hands the guest the pair that NSX now has.
func (r *Reconciler) publishKeyPair(
	ctx context.Context, account *v1alpha1.NSXServiceAccount, secret *corev1.Secret, pair *keypair.Pair,
) error {
	return r.editSecret(ctx, account, secret, func() {
		currentSlot.write(secret, pair)
		delete(secret.Data, nextSlot.certificate)
		delete(secret.Data, nextSlot.key)
	})
}

// ownSecret returns the account's Secret, or a new one that is not saved yet.
// A Secret that has the operator's label and has lost its owner counts as the account's.
func (r *Reconciler) ownSecret(ctx context.Context, account *v1alpha1.NSXServiceAccount) (*corev1.Secret, error) {
	key, secret := secretKey(account), &corev1.Secret{}
	switch err := r.Live.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: corev1.SecretTypeTLS}, nil
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	case metav1.GetControllerOf(secret) == nil && secret.Labels[managedByLabel] == operatorName:
		return secret, nil
	case !metav1.IsControlledBy(secret, account):
		return nil, fmt.Errorf("a Secret %s exists that this account does not own; delete it, or give the account another name", key)
	}
	return secret, nil
}

// editSecret applies edit, restores the owner, the label and the CA, and saves the Secret if that changed it.
func (r *Reconciler) editSecret(ctx context.Context, account *v1alpha1.NSXServiceAccount, secret *corev1.Secret, edit func()) error {
	before := secret.DeepCopy()
	// Blocking the owner's deletion would take another permission, and the finalizer does that job.
	err := controllerutil.SetControllerReference(account, secret, r.Client.Scheme(), controllerutil.WithBlockOwnerDeletion(false))
	if err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, managedByLabel, operatorName)
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data["ca.crt"] = r.CA
	edit()
	if secret.ResourceVersion == "" {
		err = r.Client.Create(ctx, secret)
	} else if !equality.Semantic.DeepEqual(before, secret) {
		err = r.Client.Update(ctx, secret)
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", client.ObjectKeyFromObject(before), err)
	}
	return nil
}

// deleteSecret does not leave it to the garbage collector, or a new account of
// the same name could find the old one's Secret in its way.
func (r *Reconciler) deleteSecret(ctx context.Context, account *v1alpha1.NSXServiceAccount) error {
	key, secret := secretKey(account), &corev1.Secret{}
	err := r.Live.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("deleting Secret %s: %w", key, err)
	}
	if !metav1.IsControlledBy(secret, account) {
		return nil
	}
	err = r.Client.Delete(ctx, secret, client.Preconditions{UID: &secret.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Secret %s: %w", key, err)
	}
	return nil
}
