package env

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// The user's changes to their kubeconfig, such as its namespace, last. Tests get
// a fresh one on each run.
const (
	usersKubeconfig = "kubeconfig"
	testsKubeconfig = "kubeconfig-tests"
)

// commandEnv returns our environment with a KUBECONFIG for the cluster and a
// kubectl first on the PATH. That kubectl keeps away from the user's ~/.kube.
func (e *environment) commandEnv(kubeconfig string) ([]string, error) {
	fresh := kubeconfig == testsKubeconfig
	kubeconfig, bin := filepath.Join(e.dir, kubeconfig), filepath.Dir(e.kubectl())
	self, err := os.Executable()
	if err == nil {
		err = replaceLink(e.kubectl(), self)
	}
	if err == nil && (fresh || !exists(kubeconfig)) {
		err = replaceFile(kubeconfig, []byte(e.state.Kubeconfig))
	}
	if err != nil {
		return nil, fmt.Errorf("preparing kubectl: %w", err)
	}
	return append(os.Environ(),
		"KUBECONFIG="+kubeconfig,
		"PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"KUBECACHEDIR="+filepath.Join(e.dir, "kubectl-cache"),
		"KUBERC=off",
	), nil
}

func (e *environment) kubectl() string { return filepath.Join(e.dir, "bin", "kubectl") }

func replaceLink(path, target string) error {
	if current, _ := os.Readlink(path); current == target {
		return nil
	}
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, partial), os.Rename(partial, path))
}
