//go:build machine

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/kube"
)

// Each archive in testdata/differential is a folder of manifests, a kustomization (it has a
// kustomization.yaml) or a chart (it has a folder templates). CASE stands for the archive's name, which is
// also its namespace. A line that ends in "# v1" or "# v2" is only in that version. The comment may have:
//
//	between: ARGS               kubectl runs with these before the upgrade
//	settle: ARGS                and with these before it looks at what was installed or upgraded
//	warns: PATTERN              seatrial's first install must print this
//	refused: STEP PATTERN       both tools must refuse the step, and seatrial must print this
//	peer refuses: STEP PATTERN  only the peer refuses the step, and prints this
//	differs: STEP OBJECT        a known difference: after the step the object must not be the same
type differentialCase struct {
	name    string
	archive *txtar.Archive
}

// The steps that both tools take. The objects are compared after each.
const (
	stepInstall = "install"
	stepUpgrade = "upgrade"
	stepRemove  = "remove"
)

var differentialSteps = []string{stepInstall, stepUpgrade, stepRemove}

// peerCluster is a cluster with the programs that seatrial is compared with.
type peerCluster struct {
	sharedProject
	kubeconfig string
	client     *kube.Client
}

// TestMachineAgreesWithKubectlAndHelm installs, upgrades and removes each case with kubectl or Helm 3,
// does the same with seatrial under the same names, and compares the objects.
func TestMachineAgreesWithKubectlAndHelm(t *testing.T) {
	version, err := exec.Command("helm", "version", "--short").Output()
	if err != nil || !strings.HasPrefix(string(version), "v3.") {
		t.Fatalf("Helm 3 and kubectl must be on the PATH, as .ci/run puts them; helm's version is %q (%v)", version, err)
	}
	cluster := peerCluster{sharedProject: startProject(t), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	kubeconfig, status := cluster.run(cluster.dir, "kubeconfig")
	if status != 0 {
		t.Fatal(kubeconfig)
	}
	if err := os.WriteFile(cluster.kubeconfig, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	cluster.client = must(kube.New([]byte(kubeconfig)))
	cluster.kubectl(t, "apply", "--filename", must(filepath.Abs("testdata/differential/widgets.yaml")))
	cluster.kubectl(t, "wait", "--for=condition=Established", "--timeout=1m", "crd/widgets.example.com")

	for _, file := range must(filepath.Glob("testdata/differential/*.txtar")) {
		name := strings.TrimSuffix(filepath.Base(file), ".txtar")
		text := strings.ReplaceAll(string(must(os.ReadFile(file))), "CASE", name)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster.compareTools(t, differentialCase{name: name, archive: txtar.Parse([]byte(text))})
		})
	}
}

func (p peerCluster) compareTools(t *testing.T, c differentialCase) {
	p.kubectl(t, "create", "namespace", c.name)
	theirs := p.takeSteps(t, c, "peer", p.peer(c))
	p.deleteLeftovers(t, c)
	ours := p.takeSteps(t, c, "seatrial", p.seatrial(t, c))
	if len(c.says("refused", stepInstall)) == 0 && len(theirs[stepInstall]) == 0 {
		t.Error("the case has no object to compare")
	}
	for _, step := range differentialSteps {
		if len(c.says("peer refuses", step)) > 0 {
			continue
		}
		for _, object := range c.says("differs", step) {
			if cmp.Equal(theirs[step][object], ours[step][object]) {
				t.Errorf("after the %s, %s no longer differs", step, object)
			}
			delete(theirs[step], object)
			delete(ours[step], object)
		}
		if diff := cmp.Diff(theirs[step], ours[step]); diff != "" {
			t.Errorf("after the %s (-peer +seatrial):\n%s", step, diff)
		}
	}
}

// tool takes one step with the files in a folder.
type tool func(step, dir string) (output string, err error)

func (p peerCluster) takeSteps(t *testing.T, c differentialCase, name string, take tool) map[string]objectsByName {
	dir := t.TempDir()
	kubectl := func(key string) {
		for _, args := range c.says(key) {
			p.kubectl(t, append([]string{"--namespace", c.name}, strings.Fields(args)...)...)
		}
	}
	snapshots := map[string]objectsByName{}
	for _, step := range differentialSteps {
		c.write(t, dir, step)
		if step == stepUpgrade {
			kubectl("between")
		}
		output, err := take(step, dir)
		refusals := slices.Concat(c.says("refused", step), c.says(name+" refuses", step))
		switch {
		case len(refusals) == 0 && err != nil:
			t.Fatalf("%s failed at the %s: %v\n%s", name, step, err, output)
		case len(refusals) == 0:
		case err == nil:
			t.Fatalf("%s did not refuse the %s:\n%s", name, step, output)
		case name == "peer" && len(c.says("refused", step)) > 0:
		case !regexp.MustCompile(refusals[0]).MatchString(output):
			t.Errorf("%s refused the %s without %q:\n%s", name, step, refusals[0], output)
		}
		if err != nil && step == stepInstall {
			return snapshots
		}
		if step != stepRemove {
			kubectl("settle")
		}
		snapshots[step] = p.snapshot(t, c)
	}
	return snapshots
}

func (p peerCluster) peer(c differentialCase) tool {
	if c.has("templates/") {
		return func(step, dir string) (string, error) {
			if step == stepRemove {
				return p.command(dir, "helm", "uninstall", "operator", "--namespace", c.name)
			}
			return p.command(dir, "helm", step, "operator", "source", "--namespace", c.name)
		}
	}
	var applied []string
	return func(step, dir string) (string, error) {
		kubectl := func(args ...string) (string, error) {
			return p.command(dir, "kubectl", append([]string{"--namespace", c.name}, args...)...)
		}
		var current []string
		if step != stepRemove {
			files := "source"
			if c.has("kustomization.yaml") {
				files = "built.yaml"
				output, err := kubectl("kustomize", "source", "--enable-helm", "--load-restrictor=LoadRestrictionsNone", "--output", files)
				if err != nil {
					return output, err
				}
			}
			output, err := kubectl("apply", "--filename", files, "--output=name")
			if err != nil {
				return output, err
			}
			current = slices.Compact(slices.Sorted(slices.Values(appliedName.FindAllString(output, -1))))
		}
		// kubectl's own pruning needs labels, which would be one more difference.
		gone := slices.DeleteFunc(applied, func(name string) bool { return slices.Contains(current, name) })
		if applied = current; len(gone) == 0 {
			return "", nil
		}
		return kubectl(append([]string{"delete"}, gone...)...)
	}
}

var appliedName = regexp.MustCompile(`(?m)^[a-z0-9.]+/\S+$`)

func (p peerCluster) seatrial(t *testing.T, c differentialCase) tool {
	source := "manifests: [source], namespace: " + c.name
	switch {
	case c.has("templates/"):
		source = "helm: {chart: source}, namespace: " + c.name
	case c.has("kustomization.yaml"):
		source = "kustomize: source, loadRestrictor: none"
	}
	return func(step, dir string) (string, error) {
		settings := fmt.Sprintf("apiVersion: seatrial/v1\ncomponents: [{name: operator, %s}]\n", source)
		if err := os.WriteFile(filepath.Join(dir, "seatrial.yaml"), []byte(settings), 0o600); err != nil {
			return "", err
		}
		if step == stepRemove {
			return p.command(dir, p.binary, "uninstall", "--kubeconfig", p.kubeconfig)
		}
		// Only for the embedded cluster, which `plan` assumes here, are objects checked before they are sent.
		if step == stepInstall {
			if output, err := p.command(dir, p.binary, "plan"); err != nil {
				return output, err
			}
		}
		output, err := p.command(dir, p.binary, "install", "--kubeconfig", p.kubeconfig)
		if err != nil || step != stepInstall {
			return output, err
		}
		wantWarnings(t, output, c.says("warns"))
		output, err = p.command(dir, p.binary, "install", "--kubeconfig", p.kubeconfig)
		if err == nil && !strings.Contains(output, "unchanged") {
			return output, errors.New("a second install changed something")
		}
		return output, err
	}
}

func wantWarnings(t *testing.T, output string, patterns []string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("warning: .*" + pattern).MatchString(output) {
			t.Errorf("seatrial does not warn of %q:\n%s", pattern, output)
		}
	}
}

// command runs a program that can reach no other cluster, and no settings of the user's.
func (p peerCluster) command(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(p.kubeconfig), "KUBECONFIG=" + p.kubeconfig,
		"SEATRIAL_HOME=" + filepath.Join(dir, ".seatrial"),
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (p peerCluster) kubectl(t *testing.T, args ...string) {
	t.Helper()
	if output, err := p.command(p.dir, "kubectl", args...); err != nil {
		t.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

// says returns the rest of each line of the comment that starts with a key, and with a step if one is given.
func (c differentialCase) says(key string, step ...string) []string {
	prefix := strings.Join(append([]string{key + ":"}, step...), " ") + " "
	var values []string
	for line := range strings.Lines(string(c.archive.Comment)) {
		if value, found := strings.CutPrefix(line, prefix); found {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (c differentialCase) has(prefix string) bool {
	return slices.ContainsFunc(c.archive.Files, func(file txtar.File) bool { return strings.HasPrefix(file.Name, prefix) })
}

// write puts the version that a step takes into the folder source.
func (c differentialCase) write(t *testing.T, dir, step string) {
	own, other := " # v2", " # v1"
	if step == stepInstall {
		own, other = other, own
	}
	files := c.archive.Files
	if c.has("templates/") && !c.has("Chart.yaml") {
		chart := txtar.File{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: operator, version: 1.0.0}")}
		files = append(slices.Clone(files), chart)
	}
	for _, file := range files {
		var text strings.Builder
		for line := range strings.Lines(string(file.Data)) {
			if line = strings.TrimSuffix(line, "\n"); !strings.HasSuffix(line, other) {
				text.WriteString(strings.TrimSuffix(line, own) + "\n")
			}
		}
		path := filepath.Join(dir, "source", file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
