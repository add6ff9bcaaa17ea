// Package clustertest gives this repository's tests a real embedded cluster. It
// runs the built binary, so that tests need not link Kubernetes' server code.
package clustertest

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// Cluster is a bare cluster that a package's tests share.
type Cluster struct {
	Client *kube.Client
	// Env has KUBECONFIG, and kubectl on the PATH.
	Env []string
}

var (
	binary = sync.OnceValues(build)
	shared = sync.OnceValues(start)
	stop   = func() {}
)

// Main is the TestMain of a package that calls Shared.
func Main(m *testing.M) {
	m.Run()
	stop()
}

// Binary returns the path of seatrial, built from the present source.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Shared returns the package's cluster, which starts on first use.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	cluster, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// Namespace makes a namespace that takes pods.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	created, err := c.Client.Typed.CoreV1().Namespaces().Create(t.Context(), object, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Client.AwaitNamespace(t.Context(), created.Name); err != nil {
		t.Fatal(err)
	}
	return created.Name
}

func build() (string, error) {
	if path := os.Getenv("SEATRIAL_TEST_BINARY"); path != "" {
		return path, nil
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	if output, err := exec.Command("make", "-C", root, "build").CombinedOutput(); err != nil {
		return "", fmt.Errorf("make build: %w\n%s", err, output)
	}
	return filepath.Join(root, "bin", "seatrial"), nil
}

// start holds a throwaway cluster open with a command that reads our pipe, so
// the cluster ends with this process however that ends.
func start() (*Cluster, error) {
	path, err := binary()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "seatrial-test-")
	if err != nil {
		return nil, err
	}
	var progress bytes.Buffer
	cmd := exec.Command(path, "run", dir, "--", "sh", "-c", `echo "$KUBECONFIG"; echo "$PATH"; read -r _ || true`)
	cmd.Env, cmd.Stderr = append(os.Environ(), "SEATRIAL_HOME="+dir), &progress
	hold, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = sync.OnceFunc(func() {
		_ = hold.Close()
		_ = cmd.Wait()
		_ = os.RemoveAll(dir)
	})
	var values []string
	for lines := bufio.NewScanner(output); len(values) < 2 && lines.Scan(); {
		values = append(values, lines.Text())
	}
	if len(values) < 2 {
		stop()
		return nil, fmt.Errorf("starting a cluster:\n%s", &progress)
	}
	kubeconfig, err := os.ReadFile(values[0])
	if err != nil {
		return nil, err
	}
	client, err := kube.New(kubeconfig)
	env := append(os.Environ(), "KUBECONFIG="+values[0], "PATH="+values[1], "KUBECACHEDIR="+filepath.Join(dir, "kubectl"))
	return &Cluster{Client: client, Env: env}, err
}
