// Package envtest tests the built binary as the servers of controller-runtime's real envtest.
package envtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/seatrial/seatrial/internal/clustertest"
	"github.com/seatrial/seatrial/internal/kube"
)

// hangLimit only bounds a hang.
const hangLimit = 3 * time.Minute

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	if behaviour := os.Getenv(suiteVariable); behaviour != "" {
		os.Exit(runSuite(behaviour))
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// seatrial returns `seatrial envtest`, with a home of its own.
func seatrial(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(clustertest.Binary(t), append([]string{"envtest"}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "SEATRIAL_HOME="+filepath.Join(cmd.Dir, "a home"))
	return cmd
}

func printPath(t *testing.T, flags ...string) string {
	t.Helper()
	printed, err := seatrial(t, append(flags, "--print-path")...).Output()
	check(t, err)
	return strings.TrimSuffix(string(printed), "\n")
}

func newEnvironment() *envtest.Environment {
	return &envtest.Environment{
		UseExistingCluster: new(false), ControlPlaneStartTimeout: hangLimit, ControlPlaneStopTimeout: hangLimit,
		ControlPlane: envtest.ControlPlane{APIServer: &envtest.APIServer{}, Etcd: &envtest.Etcd{}},
	}
}

// start returns an administrator's client. The server keeps its certificates, so that the client outlasts a restart.
func start(t *testing.T, environment *envtest.Environment, flags ...string) client.Client {
	t.Helper()
	assets, plane := printPath(t, flags...), &environment.ControlPlane
	plane.APIServer.Path, plane.APIServer.CertDir = filepath.Join(assets, "kube-apiserver"), t.TempDir()
	plane.Etcd.Path, plane.Etcd.DataDir = filepath.Join(assets, "etcd"), t.TempDir()
	plane.KubectlPath = filepath.Join(assets, "kubectl")
	t.Cleanup(func() { check(t, environment.Stop()) })
	config, err := environment.Start()
	check(t, err)
	return newClient(t, config)
}

func newClient(t *testing.T, config *rest.Config) client.Client {
	t.Helper()
	c, err := client.New(config, client.Options{})
	check(t, err)
	return c
}

func object(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func get(ctx context.Context, c client.Client, o *unstructured.Unstructured) error {
	return c.Get(ctx, client.ObjectKeyFromObject(o), o)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	defer cancel()
	if kube.Poll(ctx, func() (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func awaitGone(t *testing.T, c client.Client, o *unstructured.Unstructured) {
	t.Helper()
	eventually(t, o.GetName()+" is gone", func() bool { return apierrors.IsNotFound(get(t.Context(), c, o)) })
}

func widgets() *apiextensionsv1.CustomResourceDefinition {
	schema := &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true, Schema: schema}},
		},
	}
}
