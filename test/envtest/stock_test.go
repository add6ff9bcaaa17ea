package envtest

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// stock is a server with no flags of seatrial's.
type stock struct {
	*envtest.Environment
	client   client.Client
	typed    kubernetes.Interface
	auditLog string
}

func TestByDefaultItIsTheStockServer(t *testing.T) {
	t.Parallel()
	s := stock{Environment: newEnvironment(), auditLog: filepath.Join(t.TempDir(), "audit.log")}
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	rules := "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [guest]}]"
	check(t, os.WriteFile(policy, []byte(rules), 0o600))
	s.ControlPlane.APIServer.Configure().
		Set("audit-policy-file", policy).Set("audit-log-path", s.auditLog).
		Set("advertise-address", "127.0.0.1").Set("logging-format", "json").Set("v", "1")
	s.ControlPlane.Etcd.Configure().Set("max-request-bytes", "200000").Set("experimental-watch-progress-notify-interval", "5s")
	s.WebhookInstallOptions.ValidatingWebhooks = []*admissionv1.ValidatingWebhookConfiguration{secretsWebhook()}
	s.client = start(t, s.Environment)
	s.typed = kubernetes.NewForConfigOrDie(s.Config)

	t.Run("the default objects exist at once", s.hasDefaults)
	t.Run("nothing of the embedded cluster is there", s.hasNothingMore)
	t.Run("a user has the roles that it is given", s.authorizesUsers)
	t.Run("a webhook on loopback is called", s.callsWebhook)
	t.Run("etcd takes flags and requests", s.hasRealEtcd)
	t.Run("each server restarts", s.restarts)
}

func (s stock) hasDefaults(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io/v1"
	for _, o := range []*unstructured.Unstructured{
		object(rbac, "RoleBinding", "kube-public", "system:controller:bootstrap-signer"),
		object(rbac, "Role", "kube-system", "extension-apiserver-authentication-reader"),
		object(rbac, "ClusterRoleBinding", "", "system:controller:job-controller"),
		object("scheduling.k8s.io/v1", "PriorityClass", "", "system-node-critical"),
		object("v1", "Namespace", "", "kube-node-lease"),
	} {
		check(t, get(t.Context(), s.client, o))
	}
	for _, hook := range []string{"rbac/bootstrap-roles", "scheduling/bootstrap-system-priority-classes"} {
		check(t, s.typed.Discovery().RESTClient().Get().AbsPath("/healthz/poststarthook", hook).Do(t.Context()).Error())
	}
}

func (s stock) hasNothingMore(t *testing.T) {
	const account = "/api/v1/namespaces/default/serviceaccounts/default"
	for _, path := range []string{"/seatrial/journal", "/apis/metrics.k8s.io/v1beta1", account} {
		if err := s.typed.Discovery().RESTClient().Get().AbsPath(path).Do(t.Context()).Error(); !apierrors.IsNotFound(err) {
			t.Errorf("%s answers %v", path, err)
		}
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "bare"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
	check(t, s.client.Create(t.Context(), pod))
	if pod.Spec.ServiceAccountName != "" {
		t.Error("the ServiceAccount plugin ran")
	}
}

func (s stock) authorizesUsers(t *testing.T) {
	guest, err := s.AddUser(envtest.User{Name: "guest"}, nil)
	check(t, err)
	theirs, system := newClient(t, guest.Config()), object("v1", "Namespace", "", "kube-system")
	if err := get(t.Context(), theirs, system); !apierrors.IsForbidden(err) {
		t.Fatalf("without a role, the user gets %v", err)
	}
	check(t, s.client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "guest"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: "guest"}},
	}))
	eventually(t, "the role applies", func() bool { return get(t.Context(), theirs, system) == nil })
	kubectl, err := guest.Kubectl()
	check(t, err)
	stdout, _, err := kubectl.Run("--cache-dir="+t.TempDir(), "auth", "whoami", "-o=jsonpath={.status.userInfo.username}")
	check(t, err)
	if name, _ := io.ReadAll(stdout); string(name) != "guest" {
		t.Errorf("kubectl is %q", name)
	}
	eventually(t, "the audit log has the refusal", func() bool {
		log, _ := os.ReadFile(s.auditLog)
		return strings.Contains(string(log), `"code":403`)
	})
}

func secretsWebhook() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "secrets"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "secrets.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Name: "webhook", Path: new("/validate")}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}},
	}
}

func (s stock) callsWebhook(t *testing.T) {
	options := s.WebhookInstallOptions
	dir := options.LocalServingCertDir
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	check(t, err)
	address := net.JoinHostPort(options.LocalServingHost, strconv.Itoa(options.LocalServingPort))
	listener, err := tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{pair}})
	check(t, err)
	deny := admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Denied("no secrets") })
	server := &http.Server{Handler: &admission.Webhook{Handler: deny}}
	defer func() { _ = server.Close() }()
	go func() { _ = server.Serve(listener) }()
	eventually(t, "the webhook denies", func() bool {
		err := s.client.Create(t.Context(), object("v1", "Secret", "default", "token"), client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "no secrets")
	})
}

func (s stock) hasRealEtcd(t *testing.T) {
	large := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "large"}, Data: map[string]string{"a": strings.Repeat("a", 300_000)},
	}
	if err := s.client.Create(t.Context(), large); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("with --max-request-bytes, a large object gets %v", err)
	}
	query := `{"count_only": true, "key": "` + base64.StdEncoding.EncodeToString([]byte("/registry/namespaces/default")) + `"}`
	response, err := http.Post(s.ControlPlane.Etcd.URL.JoinPath("v3/kv/range").String(), "application/json", strings.NewReader(query))
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), `"count":"1"`) {
		t.Errorf("etcd answers %s", body)
	}
}

func (s stock) restarts(t *testing.T) {
	kept, role := object("v1", "ConfigMap", "default", "kept"), object("rbac.authorization.k8s.io/v1", "ClusterRole", "", "view")
	check(t, s.client.Create(t.Context(), kept))
	check(t, s.client.Delete(t.Context(), role))
	open, err := s.typed.CoreV1().ConfigMaps("default").Watch(t.Context(), metav1.ListOptions{})
	check(t, err)
	defer open.Stop()
	plane := s.ControlPlane
	for _, step := range []func() error{plane.APIServer.Stop, plane.Etcd.Stop, plane.Etcd.Start, plane.APIServer.Start} {
		check(t, step())
	}
	// The stock server puts a default role back when it starts.
	for _, o := range []*unstructured.Unstructured{role, kept} {
		check(t, get(t.Context(), s.client, o))
	}
}
