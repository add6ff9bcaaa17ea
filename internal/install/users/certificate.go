package users

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/x509/pkix"
	"fmt"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// signingLimit is for clusters that approve a request and never sign it.
const signingLimit = 15 * time.Second

var errUnsigned = fmt.Errorf("the cluster did not sign within %s", signingLimit)

// certify gets a client certificate from the cluster's own signer, and tries it.
func (m *Maker) certify(ctx context.Context, user config.User) (Credential, error) {
	credential := Credential{Name: user.Name, Groups: user.Groups}
	key, err := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
	if err != nil {
		return credential, err
	}
	request, err := certutil.MakeCSR(key, &pkix.Name{CommonName: user.Name, Organization: user.Groups}, nil, nil)
	if err != nil {
		return credential, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return credential, err
	}
	signed, err := m.sign(ctx, request)
	if err != nil {
		return credential, err
	}
	chain, err := certutil.ParseCertsPEM(signed)
	if err != nil {
		return credential, err
	}
	kubeconfig, err := m.Admin.KubeconfigFor(user.Name, &clientcmdapi.AuthInfo{ClientCertificateData: signed, ClientKeyData: keyPEM})
	if err != nil {
		return credential, err
	}
	credential.Kubeconfig = string(kubeconfig)
	credential.Renew = halfwayTo(chain[0].NotAfter)
	return credential, m.tryCertificate(ctx, kubeconfig)
}

// tryCertificate fails behind a gateway that ends TLS itself.
func (m *Maker) tryCertificate(ctx context.Context, kubeconfig []byte) error {
	client, err := m.Admin.As(kubeconfig)
	if err != nil {
		return fmt.Errorf("the cluster does not accept its own certificate (%w)", err)
	}
	if _, err := client.Typed.Discovery().ServerGroupsWithContext(ctx); err != nil {
		return fmt.Errorf("the cluster does not accept its own certificate (%w)", err)
	}
	return nil
}

// sign has the cluster sign a certificate request, and deletes the CertificateSigningRequest afterwards.
func (m *Maker) sign(ctx context.Context, request []byte) ([]byte, error) {
	requests := m.Admin.Typed.CertificatesV1().CertificateSigningRequests()
	created, err := requests.Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: m.Owner + "-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: request, SignerName: certificatesv1.KubeAPIServerClientSignerName, ExpirationSeconds: new(int32(lifetime.Seconds())),
			Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("the cluster refused the signing request (%w)", err)
	}
	defer func() {
		cleanupCtx, cancel := loadaware.WithTimeout(context.WithoutCancel(ctx), signingLimit)
		defer cancel()
		_ = requests.Delete(cleanupCtx, created.Name, metav1.DeleteOptions{}) // Kubernetes also collects it.
	}()
	created.Status.Conditions = append(created.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "SeatrialUser",
	})
	// After a conflict, another approver has had its say.
	if _, err := requests.UpdateApproval(ctx, created.Name, created, metav1.UpdateOptions{}); err != nil && !apierrors.IsConflict(err) {
		return nil, fmt.Errorf("the cluster refused to approve the signing request (%w)", err)
	}
	return m.awaitSigned(ctx, created.Name)
}

func (m *Maker) awaitSigned(ctx context.Context, name string) ([]byte, error) {
	limited, cancel := loadaware.WithTimeoutCause(ctx, signingLimit, errUnsigned)
	defer cancel()
	query := kube.Query{Resource: certificatesv1.SchemeGroupVersion.WithResource("certificatesigningrequests"), Name: name}
	var signed []byte
	err := kube.UntilTyped(limited, m.Admin, query, func(found []certificatesv1.CertificateSigningRequest) (bool, error) {
		for _, current := range found {
			for _, condition := range current.Status.Conditions {
				if condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed {
					return false, fmt.Errorf("the cluster would not sign (%s)", cmp.Or(condition.Message, condition.Reason))
				}
			}
			signed = current.Status.Certificate
		}
		return len(signed) > 0, nil
	})
	return signed, err
}
