//go:build machine

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// snapshot makes a tagged repository of the checkout as it is now, and prints the tag.
// Go's build cache takes a module's version for its content, so the tag names the tree.
const snapshot = `
git config --global user.name Test
git config --global user.email test@example.com
git config --global "url.file://$ORIGIN.insteadOf" https://github.com/seatrial/seatrial
git init --quiet --bare "$ORIGIN"
export GIT_DIR="$ORIGIN" GIT_WORK_TREE="$REPOSITORY"
git add --all
git commit --quiet --message=Snapshot
git tag "v0.0.1-tree$(git write-tree)"
git tag`

// These scripts each leave seatrial in the current folder.
const (
	fromAnArchive = `
os=$(go env GOOS) arch=$(go env GOARCH)
GIT_DIR="$ORIGIN" GIT_WORK_TREE="$REPOSITORY" make -C "$REPOSITORY" dist PLATFORMS="$os/$arch" DIST="$PWD/the archives"
name=seatrial_${TAG}_${os}_$arch
(cd 'the archives' && test "$(sha256sum --check checksums.txt)" = "$name.tar.gz: OK")
tar -xzf "the archives/$name.tar.gz"
cmp "$name/LICENSE" "$REPOSITORY/LICENSE"
cmp "$name/README.md" "$REPOSITORY/README.md"
mv "$name/seatrial" .`

	// The overlay keeps the tag out of the module cache. At another path, Kubernetes would be compiled again.
	// The modules there have been checked against go.sum, so the checksum database is not asked for each.
	byGoInstall = `
mkdir overlay && mount -t tmpfs tmpfs overlay && mkdir overlay/upper overlay/work
modules=$(go env GOMODCACHE)
mount -t overlay overlay -o "lowerdir=$modules,upperdir=overlay/upper,workdir=overlay/work" "$modules"
GOBIN=$PWD GOPRIVATE=github.com/seatrial GONOSUMDB='*' go install -ldflags='-s -w' "github.com/seatrial/seatrial/cmd/seatrial@$TAG"`
)

func TestMachineAnArchiveRunsAnExample(t *testing.T) { installAndRunAnExample(t, fromAnArchive) }

func TestLongGoInstallRunsAnExample(t *testing.T) { installAndRunAnExample(t, byGoInstall) }

func installAndRunAnExample(t *testing.T, install string) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	git := t.TempDir()
	variables := []string{
		"CGO_ENABLED=0", "REPOSITORY=" + repository, "ORIGIN=" + filepath.Join(git, "origin.git"),
		"GIT_CONFIG_GLOBAL=" + filepath.Join(git, "config"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
	}
	for name, script := range map[string]string{
		"TAG":          snapshot,
		"KUBERNETES":   "go list -m -f {{.Version}} k8s.io/kubernetes",
		"CERT_MANAGER": "go list -m -f {{.Version}} github.com/cert-manager/cert-manager",
		"CHAINSAW":     "go list -m -f {{.Version}} github.com/kyverno/chainsaw",
	} {
		variables = append(variables, name+"="+withOwnMounts(t, repository, script, variables))
	}
	dir := publicDir(t)
	withOwnMounts(t, dir, install, variables)
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/installed.txtar"}}, append(variables, "INSTALLED="+dir)...)
}

// withOwnMounts runs a script in a mount namespace of its own, and returns what it prints.
func withOwnMounts(t *testing.T, dir, script string, variables []string) string {
	var trace strings.Builder
	cmd := exec.Command("sh", "-exc", script)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), variables...), &trace
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, output, &trace)
	}
	return strings.TrimSpace(string(output))
}
