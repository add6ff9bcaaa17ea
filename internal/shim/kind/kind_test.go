package kind

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/shim"
	"github.com/seatrial/seatrial/internal/version"
)

// There is no Server, so each of these must fail before it would ask one.
func TestMistakesFailByName(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("KUBECONFIG", "")
	t.Setenv("KIND_CLUSTER_NAME", "")
	if err := os.WriteFile("broken", []byte("clusters: 3"), 0o600); err != nil {
		t.Fatal(err)
	}
	session := shim.Session{Dir: dir, Project: dir, Cache: dir, UserKubeconfigs: shim.UserKubeconfigs()}
	for line, want := range map[string]string{
		"build node-image":                                      "cannot build a node image from Kubernetes' source",
		"build node-image ci/latest":                            "cannot build a node image from ci/latest",
		"build node-image v1.35.0-rc.1":                         "cannot build a node image from v1.35.0-rc.1",
		"build node-image v1.29.2":                              "Kubernetes v1.29.2 is too old",
		"build node-image v1.35.0 --type source":                "does not support --type source",
		"build node-image v1.35.0 --arch vax":                   "does not support --arch vax",
		"build node-image v1.35.0 --base-image x":               "unknown flag: --base-image",
		"build base-image --image x":                            "does not support `kind build base-image`",
		"completion bash":                                       "does not support `kind completion bash`",
		"get kubeconfig-path":                                   "kubeconfig-path`; `kind get` has: clusters, kubeconfig, nodes",
		"create":                                                "`kind create` needs one of: cluster",
		"create cluster --loglevel debug":                       "seatrial's `kind create cluster`: unknown flag: --loglevel",
		"create cluster --wait soon":                            `invalid argument "soon" for "--wait"`,
		"create cluster --name Upper":                           `"Upper" is not a valid cluster name`,
		"create cluster --config missing":                       "open missing: no such file",
		"create cluster --config -":                             `standard input: the configuration must have "kind: Cluster"`,
		"create cluster --image kindest/node:v1.29.2":           "Kubernetes v1.29.2 is too old",
		"create cluster --image kindest/node:v1.99.0":           "the node image kindest/node:v1.99.0: ",
		"create cluster --image example.com/node:latest":        "has no version of Kubernetes as its tag",
		"create cluster":                                        "never changes your own kubeconfig, " + dir + "/.kube/config",
		"create cluster --kubeconfig .kube/config":              "never changes your own kubeconfig",
		"create cluster --kubeconfig broken":                    "reading the kubeconfig broken",
		"get kubeconfig --internal":                             "does not support --internal",
		"export kubeconfig --internal":                          "does not support --internal",
		"delete clusters":                                       "name the clusters to delete, or pass --all",
		"load --name a docker-image":                            "requires at least 1 arg",
		"load image-archive missing.tar":                        "missing.tar",
		"load docker-image a@sha256:" + strings.Repeat("1", 64): "only by its tag",
	} {
		var stdout, stderr bytes.Buffer
		status := Run(t.Context(), session, shim.Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr}, strings.Fields(line))
		if status != 1 || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("kind %s: status %d, %q, %q; want %q", line, status, stdout.String(), stderr.String(), want)
		}
	}
	if _, err := os.Stat(".kube"); err == nil {
		t.Error("the user's .kube was made")
	}
}

func TestChooseVersion(t *testing.T) {
	minors := version.EmbeddedMinors()
	oldest, newest := minors[0], minors[len(minors)-1]
	for _, c := range []struct{ images, flag, want, says string }{
		{},
		{images: "kindest/node:" + oldest + ".3@sha256:0123", want: oldest + ".3"},
		{images: "localhost:5000/node:" + oldest[1:] + "-custom", want: oldest},
		{images: "a:" + oldest + ".0 b:" + newest + ".0", says: "nodes of different versions"},
		{images: "kindest/node@sha256:0123", says: "has no version"},
		{images: "kindest/node:" + newest + ".1", flag: newest},
		{images: "kindest/node:" + oldest + ".1", flag: newest, says: "WARNING: the cluster runs Kubernetes " + newest},
		{images: "kindest/node:v1.20.0", flag: newest, says: "and not kindest/node:v1.20.0"},
	} {
		var said bytes.Buffer
		kind := call{session: shim.Session{Options: config.Options{Kubernetes: c.flag}}, Streams: shim.Streams{Err: &said}, quiet: true}
		got, err := kind.chooseVersion(strings.Fields(c.images))
		if err != nil {
			said.WriteString(err.Error())
		}
		if got != c.want || !strings.Contains(said.String(), c.says) || (c.says == "") != (said.Len() == 0) {
			t.Errorf("%+v: got %q, and it said %q", c, got, said.String())
		}
	}
}

func TestABuiltNodeImageHasItsReleaseWhateverItsTag(t *testing.T) {
	release := version.EmbeddedMinors()[0] + ".2"
	for flags, image := range map[string]string{
		"":                                "docker.io/kindest/node",
		"--image own/node --type release": "own/node:latest",
		"--image own/node:v1.20.0":        "own/node:v1.20.0",
	} {
		var said bytes.Buffer
		kind := call{session: shim.Session{Dir: t.TempDir()}, Streams: shim.Streams{Err: &said}}
		status := Run(t.Context(), kind.session, kind.Streams, strings.Fields("build node-image "+release+" "+flags))
		if status != 0 || !strings.Contains(said.String(), "No image was built") {
			t.Errorf("%q: status %d, %q", flags, status, said.String())
		}
		if got, err := kind.chooseVersion([]string{image}); got != release {
			t.Errorf("%q: %s is %q, %v; want %s", flags, image, got, err, release)
		}
		if got, err := kind.chooseVersion([]string{"other/node"}); err == nil {
			t.Errorf("%q: another image is %q", flags, got)
		}
	}
}

func TestAClusterHasOnlyTheProjectsSettingsAndBuiltIns(t *testing.T) {
	dir := t.TempDir()
	const file = `apiVersion: seatrial/v1
cluster: {provider: existing, context: production, egress: false, nodes: 3, capacity: {cpu: 64}, featureGates: {A: true, B: true}}
prepare: [exit 1]
images: [{name: controller, go: .}]
components: [{name: first, run: exit 1}, {name: cert-manager, builtin: cert-manager, needs: [first]}]
users: [{name: guest}]
`
	if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	wanted := layout{Version: "v1.35", Nodes: []config.Node{{Hostname: "a"}}, FeatureGates: map[string]bool{"B": false}}
	p, err := projectFor(shim.Session{Project: dir, Options: config.Options{Context: "production"}}, wanted)
	if err != nil {
		t.Fatal(err)
	}
	want := config.Cluster{
		Provider: config.Embedded, Version: "v1.35", NoEgress: true, FeatureGates: map[string]bool{"A": true, "B": false},
		Nodes: 1, Settings: []config.Node{{Hostname: "a", Capacity: map[string]string{"cpu": "64"}}},
	}
	if !reflect.DeepEqual(p.Cluster, want) {
		t.Errorf("got the cluster\n%+v, want\n%+v", p.Cluster, want)
	}
	if len(p.Components) != 1 || p.Components[0].Name != "cert-manager" || len(p.Prepare)+len(p.Images)+len(p.Users) > 0 {
		t.Errorf("got %+v", p.Config)
	}
}
