//go:build !quick

package apiserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/embedded/apiserver"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/bootstrap"
	"github.com/seatrial/seatrial/internal/kube"
)

// A process can run only one server, so the cases share it, and it lives as long as the process.
var shared *server

type server struct {
	dir string
	// The two reach the server through different listeners.
	admin, alice *kube.Client
}

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "apiserver-"))
	defer func() { _ = os.RemoveAll(dir) }()
	shared = start(dir)
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func start(dir string) *server {
	ca := must(apiserver.WriteKeys(dir, "127.0.0.1"))
	var listeners []net.Listener
	connect := func(user string) *kube.Client {
		listener := must(net.Listen("tcp4", "127.0.0.1:0"))
		listeners = append(listeners, listener)
		return must(kube.New(must(ca.Kubeconfig("https://"+listener.Addr().String(), user, "system:masters"))))
	}
	s := &server{dir: dir, admin: connect(apiserver.AdminUser), alice: connect("alice")}
	api := must(apiserver.New(apiserver.Options{
		Dir:       dir,
		Listeners: listeners,
		Flags: []string{
			"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
			"--service-cluster-ip-range=192.0.2.0/24", "--service-account-issuer=https://issuer.invalid",
		},
		Client:       s.admin.Typed,
		RefusalLog:   must(os.OpenFile(filepath.Join(dir, "refusals.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)),
		FastPaths:    true,
		Budget:       budget,
		Interceptors: []apiserver.Interceptor{{Authorizer: refuseOffLimits}},
	}))
	must(api.StartEtcd(context.Background()))
	go func() { check(api.Run(context.Background())) }()
	check(api.AwaitReady(context.Background()))
	check(api.AwaitDefaults(context.Background()))
	return s
}

// refuseOffLimits injects a fault into each request for an object of that name.
func refuseOffLimits(next authorizer.Authorizer) authorizer.Authorizer {
	return authorizer.AuthorizerFunc(func(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
		if request.GetName() == "off-limits" {
			return authorizer.DecisionDeny, "injected", nil
		}
		return next.Authorize(ctx, request)
	})
}

func get(t *testing.T, uri string) string {
	return string(must(shared.admin.Typed.Discovery().RESTClient().Get().RequestURI(uri).DoRaw(t.Context())))
}

func readJournal(t *testing.T, query string) journal.Page {
	var page journal.Page
	check(json.Unmarshal([]byte(get(t, journal.Path+"?"+query)), &page))
	return page
}

func TestTheJournalAndTheLogRecordWhatALaterInterceptorDecides(t *testing.T) {
	_, err := shared.alice.Typed.CoreV1().Nodes().Get(t.Context(), "off-limits", metav1.GetOptions{})
	if !apierrors.IsForbidden(err) {
		t.Fatalf("the request gives %v", err)
	}
	permissions := readJournal(t, "with=rights").Permissions
	if !slices.ContainsFunc(permissions, func(u journal.Usage) bool { return u.User == "alice" && u.Name == "off-limits" && u.Denied }) {
		t.Errorf("the journal has %+v", permissions)
	}
	// The audit event follows the answer.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(kube.Poll(ctx, func() (bool, error) {
		logged, err := os.ReadFile(filepath.Join(shared.dir, "refusals.log"))
		return strings.Contains(string(logged), "/api/v1/nodes/off-limits"), err
	}))
}

func TestTheJournalReadsBuiltInObjects(t *testing.T) {
	start := readJournal(t, "after=-1").Next
	name := metav1.ObjectMeta{GenerateName: "one-"}
	secret := &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"password": "hunter2"}}
	check(bootstrap.Create(t.Context(), shared.alice.Typed.CoreV1().Secrets("default").Create, secret))

	var got []string
	for _, write := range readJournal(t, fmt.Sprint("after=", start)).Writes {
		if write.User == "alice" {
			got = append(got, fmt.Sprint(write.Verb, " ", write.Kind, write.Changes))
		}
	}
	if want := []string{`create Secret[data.password: none → (new secret) type: none → "Opaque"]`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	rule := rbacv1.PolicyRule{Verbs: []string{"patch"}, APIGroups: []string{"example.com"}, Resources: []string{"widgets"}}
	role := &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{rule}}
	check(bootstrap.Create(t.Context(), shared.alice.Typed.RbacV1().Roles("default").Create, role))
	permissions := readJournal(t, "with=rights").Permissions
	if !slices.ContainsFunc(permissions, func(u journal.Usage) bool { return u.Verb == "patch" && u.Resource == "widgets" }) {
		t.Errorf("the role's rule is not among %+v", permissions)
	}
}

func TestTheDefaultsAreWrittenWithoutTheirHooks(t *testing.T) {
	checks := get(t, "/readyz?verbose")
	hasSlowHook := strings.Contains(checks, "bootstrap-roles") || strings.Contains(checks, "priority-classes")
	if hasSlowHook || !strings.Contains(checks, "poststarthook/") {
		t.Errorf("the checks are:\n%s", checks)
	}
	must(shared.admin.Typed.RbacV1().ClusterRoleBindings().Get(t.Context(), "cluster-admin", metav1.GetOptions{}))
	must(shared.admin.Typed.SchedulingV1().PriorityClasses().Get(t.Context(), "system-node-critical", metav1.GetOptions{}))
}

// createCRD returns a CRD of a new name, once it is established.
func createCRD(t *testing.T) *unstructured.Unstructured {
	group := fmt.Sprintf("g%d.example.com", time.Now().UnixNano())
	var crd *unstructured.Unstructured
	check(yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: things.%[1]s}, spec: {group: %[1]s, scope: Cluster, names: {kind: Thing, plural: things},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group), &crd))
	crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	must(shared.admin.Dynamic.Resource(crds).Create(t.Context(), crd, metav1.CreateOptions{}))
	query := kube.Query{Resource: crds, Name: crd.GetName()}
	check(shared.admin.Until(t.Context(), query, func(found []*unstructured.Unstructured) (bool, error) {
		return len(found) > 0 && kube.Condition(found[0], "Established").Status == metav1.ConditionTrue, nil
	}))
	return must(shared.admin.Dynamic.Resource(crds).Get(t.Context(), crd.GetName(), metav1.GetOptions{}))
}

func TestACRDIsEstablishedTwoSecondsBeforeThatIsWritten(t *testing.T) {
	var crd apiextensionsv1.CustomResourceDefinition
	check(json.Unmarshal(must(createCRD(t).MarshalJSON()), &crd))
	var established, written time.Time
	for _, condition := range crd.Status.Conditions {
		if condition.Type == apiextensionsv1.Established {
			established = condition.LastTransitionTime.Time
		}
	}
	for _, entry := range crd.ManagedFields {
		if entry.Subresource == "status" {
			written = entry.Time.Time
		}
	}
	if established.IsZero() || written.Sub(established) < 2*time.Second {
		t.Errorf("it is established as of %v, which was written at %v", established, written)
	}
}

func TestEtcdAnswersListsOfBuiltInAndCustomResources(t *testing.T) {
	group := strings.TrimPrefix(createCRD(t).GetName(), "things.")
	for path, labels := range map[string]string{
		"/api/v1/podtemplates":          `group="",index="",resource="podtemplates"`,
		"/apis/" + group + "/v1/things": `group="` + group + `",index="",resource="things"`,
	} {
		counter := regexp.MustCompile(`apiserver_storage_list_total\{` + labels + `,storage="etcd"\} \d+`)
		get(t, path+"?resourceVersion=0") // This fills the cache.
		before := counter.FindString(get(t, "/metrics"))
		get(t, path)
		if after := counter.FindString(get(t, "/metrics")); after == before {
			t.Errorf("a list of %s does not reach etcd: %q", path, after)
		}
	}
}

func TestOpenAPIIsServedOnDemand(t *testing.T) {
	for _, path := range []string{"/openapi/v2", "/openapi/v3/apis/apps/v1"} {
		if !strings.Contains(get(t, path), `"io.k8s.api.apps.v1.Deployment":`) {
			t.Errorf("%s lacks the Deployment", path)
		}
	}
}
