package environment

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// The user's changes to their kubeconfig, such as its namespace, last. Tests and
// components' commands get a fresh one on each run.
const (
	usersKubeconfig   = "kubeconfig"
	testsKubeconfig   = "kubeconfig-tests"
	installKubeconfig = "kubeconfig-install"
)

// commandEnv returns this process's variables with a KUBECONFIG for the cluster, and a
// kubectl first on the PATH. That kubectl keeps away from the user's ~/.kube.
// With as, that user's is the only credential in it.
func (e *Environment) commandEnv(kubeconfigName, as string) ([]string, error) {
	userEnv, err := e.UserEnv(as)
	if err != nil {
		return nil, err
	}
	if err := e.prepareKubectl(kubeconfigName); err != nil {
		return nil, fmt.Errorf("preparing kubectl: %w", err)
	}
	kubectlEnv := []string{
		"KUBECONFIG=" + filepath.Join(e.dirAlias, kubeconfigName),
		"PATH=" + filepath.Dir(e.Kubectl()) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"KUBECACHEDIR=" + filepath.Join(e.dirAlias, "kubectl-cache"),
		"KUBERC=off",
	}
	return slices.Concat(os.Environ(), project.Assignments(e.state.Variables), e.state.Images.Variables(), kubectlEnv, userEnv), nil
}

// Kubectl returns the path of a link through which this binary acts as kubectl.
func (e *Environment) Kubectl() string { return filepath.Join(e.dirAlias, "bin", "kubectl") }

// TestKubeconfig returns the path of the administrator's kubeconfig that TestEnv writes.
func (e *Environment) TestKubeconfig() string { return filepath.Join(e.dirAlias, testsKubeconfig) }

func (e *Environment) prepareKubectl(kubeconfigName string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := e.replaceLink(e.Kubectl(), self); err != nil {
		return err
	}
	kubeconfig := filepath.Join(e.dirAlias, kubeconfigName)
	if kubeconfigName == usersKubeconfig && state.Exists(kubeconfig) {
		return nil
	}
	return atomicfile.Replace(kubeconfig, []byte(e.state.Kubeconfig))
}

func (e *Environment) replaceLink(path, target string) error {
	if err := e.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) {
		return atomicfile.ExplainFullDisk(err, path)
	}
	if current, _ := os.Readlink(path); current == target {
		return nil
	}
	partial := path + "." + rand.Text()
	if err := os.Symlink(target, partial); err != nil {
		return atomicfile.ExplainFullDisk(err, path)
	}
	return os.Rename(partial, path)
}

// makeFolder makes a folder beneath the environment's. It never brings that one back after `down`.
func (e *Environment) makeFolder(dir string) error {
	err := mkdirBeneath(e.dirAlias, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return errTakenDown
	}
	return atomicfile.ExplainFullDisk(err, dir)
}

func mkdirBeneath(parent, dir string) error {
	root, err := os.OpenRoot(parent)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return root.MkdirAll("."+strings.TrimPrefix(dir, parent), 0o700)
}
