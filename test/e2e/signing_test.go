package e2e

import (
	"crypto/x509/pkix"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/seatrial/seatrial/internal/clustertest"
	"github.com/seatrial/seatrial/internal/kube"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

func TestASignedCertificateLogsIn(t *testing.T) {
	admin, ctx := clustertest.Shared(t).Client, t.Context()
	requests, key := admin.Typed.CertificatesV1().CertificateSigningRequests(), must(keyutil.MakeEllipticPrivateKeyPEM())
	request := must(requests.Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "user-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    must(cert.MakeCSR(must(keyutil.ParsePrivateKeyPEM(key)), &pkix.Name{CommonName: "sdk-user"}, nil, nil)),
			SignerName: certificatesv1.KubeAPIServerClientSignerName,
			Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{}))
	request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
		{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue},
	}
	must(requests.UpdateApproval(ctx, request.Name, request, metav1.UpdateOptions{}))

	config := rest.AnonymousClientConfig(admin.REST)
	must(0, kube.Poll(ctx, func() (bool, error) {
		config.CertData, config.KeyData = must(requests.Get(ctx, request.Name, metav1.GetOptions{})).Status.Certificate, key
		return len(config.CertData) > 0, nil
	}))
	reviews := must(kubernetes.NewForConfig(config)).AuthenticationV1().SelfSubjectReviews()
	review := must(reviews.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}))
	if got := review.Status.UserInfo.Username; got != "sdk-user" {
		t.Errorf("logged in as %q", got)
	}
}
