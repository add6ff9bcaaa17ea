package imports

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// layers has the folders of internal, from the bottom up. A package belongs to the longest
// entry that contains it. It may import packages of its own entry, and those of lower layers.
var layers = [][]string{
	{"api", "project/input", "secret", "stacktrace", "version"},
	{"project/config", "sys", "kube"},
	{"api/control", "project/fetch", "secretwatch", "journal", "ingress", "clustertest", "fakeapi"},
	{"portforward", "image", "watch", "report", "envtest"},
	{"operator"},
	{"cluster", "suite"},
	{"install", "check"},
	{"project", "state", "scaffold", "embedded"},
	{"environment"},
	{"shim", "explore"},
	{"testrun"},
	{"cli"},
}

// layerOf returns -1 for a package that is in no layer.
func layerOf(path string) (layer int, entry string) {
	layer = -1
	for i, entries := range layers {
		for _, candidate := range entries {
			if isOurs(path, candidate) && len(candidate) > len(entry) {
				layer, entry = i, candidate
			}
		}
	}
	return layer, entry
}

func TestImportsPointDownwards(t *testing.T) {
	for _, p := range packages(t) {
		if p.isMain() {
			continue
		}
		layer, entry := layerOf(p.ImportPath)
		if layer < 0 {
			t.Errorf("%s is in no layer; add it here and to docs/architecture.md", p.ImportPath)
		}
		for _, path := range p.Imports {
			if otherLayer, otherEntry := layerOf(path); otherLayer >= layer && otherEntry != entry {
				t.Errorf("%s imports %s, which is not in a lower layer", p.ImportPath, path)
			}
		}
	}
}

func TestArchitectureDescribesEveryFolder(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range packages(t) {
		relative, isInternal := strings.CutPrefix(p.ImportPath, internal)
		// A third level is described by its package comment.
		if isInternal && strings.Count(relative, "/") < 2 && !strings.Contains(string(page), "`"+relative+"`") {
			t.Errorf("docs/architecture.md does not name `%s`", relative)
		}
	}
}

func TestSomePackagesHaveOnlyCertainImporters(t *testing.T) {
	rules := []struct{ imported, importers []string }{
		{[]string{"report"}, []string{"cli"}},
		{[]string{"cluster/providers"}, []string{"cli"}},
		{[]string{"cluster/embedded", "cluster/kind", "cluster/existing", "cluster/command"}, []string{"cluster"}},
		{[]string{"check"}, []string{"check", "testrun", "cli"}},
		{[]string{"embedded"}, []string{"embedded"}},
	}
	for _, p := range packages(t) {
		for _, rule := range rules {
			for _, path := range p.Imports {
				if isOurs(path, rule.imported...) && !p.isUnder(rule.importers...) && !p.isMain() {
					t.Errorf("%s imports %s, which is only for %q", p.ImportPath, path, rule.importers)
				}
			}
		}
	}
}

// The tests of all other packages then link in seconds.
func TestOnlyTheEmbeddedClusterLinksServerCode(t *testing.T) {
	for _, p := range packages(t) {
		linked := p.Deps
		if p.isMain() {
			linked = p.Imports
		}
		for _, path := range linked {
			if !p.isUnder("embedded") && within(path, "k8s.io/kubernetes", "go.etcd.io/etcd/server", "github.com/cert-manager") {
				t.Errorf("%s links %s", p.ImportPath, path)
			}
		}
	}
}

// It is to run without a node, and without the namespaces that the control plane has.
func TestTheAPIServerStandsAlone(t *testing.T) {
	isBound := func(path string) bool {
		return isOurs(path,
			"embedded/controlplane", "embedded/node", "embedded/cri", "embedded/network", "embedded/namespace", "sys/reexec")
	}
	for _, p := range packages(t) {
		if i := slices.IndexFunc(p.Deps, isBound); i >= 0 && p.isUnder("embedded/apiserver") {
			t.Errorf("%s links %s", p.ImportPath, p.Deps[i])
		}
	}
}

// Chainsaw's runner is built on testing.MainStart, and its loaders bring two cloud SDKs.
func TestOnlyChainsawsMatcherIsImported(t *testing.T) {
	const chainsaw = "github.com/kyverno/chainsaw/pkg"
	const engine = chainsaw + "/engine"
	allowed := []string{chainsaw + "/apis", engine + "/checks", engine + "/bindings", engine + "/templating", engine + "/functions"}
	for _, p := range packages(t) {
		for _, path := range p.Imports {
			if within(path, chainsaw) && !within(path, allowed...) {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
	}
}

// Each further import puts off the launcher's init, and so slows every container.
func TestTheLauncherStaysSmall(t *testing.T) {
	all := packages(t)
	launcher := all[slices.IndexFunc(all, func(p pkg) bool { return p.isUnder("embedded/cri/launch") })]
	for _, path := range launcher.Deps {
		host, _, _ := strings.Cut(path, "/")
		isStandard := !strings.Contains(host, ".")
		if !isStandard && !within(path, "golang.org/x/sys") && !isOurs(path, "embedded/rootfs", "embedded/cri/seccomp") {
			t.Errorf("the launcher links %s", path)
		}
	}
}
