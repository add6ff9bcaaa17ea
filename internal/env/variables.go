package env

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// The user's changes to their kubeconfig, such as its namespace, last. Tests and
// components' commands get a fresh one on each run.
const (
	usersKubeconfig   = "kubeconfig"
	testsKubeconfig   = "kubeconfig-tests"
	installKubeconfig = "kubeconfig-install"
)

// secretName tells the variables whose values are masked although no Secret has them.
var secretName = regexp.MustCompile(`(?i)passw|secret|token|credential|(api|access|private)_?key`)

// aboutASecret tells those among them that only say where one is.
var aboutASecret = regexp.MustCompile(`(?i)_(name|namespace|file|path|dir|url)$`)

func secretVariables(secrets *secret.Set, variables map[string]string) *secret.Set {
	for _, variable := range append(os.Environ(), assignments(variables)...) {
		if name, value, _ := strings.Cut(variable, "="); secretName.MatchString(name) && !aboutASecret.MatchString(name) {
			secrets.Add(value)
		}
	}
	return secrets
}

func (e *environment) learnVariables(variables map[string]string) {
	secretVariables(e.secrets, variables)
}

func assignments(variables map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		list = append(list, name+"="+variables[name])
	}
	return list
}

// commandEnv returns our environment with a KUBECONFIG for the cluster and a
// kubectl first on the PATH. That kubectl keeps away from the user's ~/.kube.
// With as, that user's is the only credential in it.
func (e *environment) commandEnv(kubeconfig, as string) ([]string, error) {
	fresh := kubeconfig != usersKubeconfig
	kubeconfig = filepath.Join(e.dir, kubeconfig)
	identity, err := e.identity(as)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err == nil {
		err = e.replaceLink(e.kubectl(), self)
	}
	if err == nil && (fresh || !exists(kubeconfig)) {
		err = atomicfile.Replace(kubeconfig, []byte(e.state.Kubeconfig))
	}
	if err != nil {
		return nil, fmt.Errorf("preparing kubectl: %w", err)
	}
	return slices.Concat(os.Environ(), assignments(e.state.Variables), e.state.Images.Variables(), []string{
		"KUBECONFIG=" + kubeconfig,
		"PATH=" + filepath.Dir(e.kubectl()) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"KUBECACHEDIR=" + filepath.Join(e.dir, "kubectl-cache"),
		"KUBERC=off",
	}, identity), nil
}

func (e *environment) kubectl() string { return filepath.Join(e.dir, "bin", "kubectl") }

func (e *environment) replaceLink(path, target string) error {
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

// makeFolder makes one beneath the environment's, and never brings that back after `down`.
func (e *environment) makeFolder(dir string) error {
	root, err := os.OpenRoot(e.dir)
	if err == nil {
		err = errors.Join(root.MkdirAll("."+strings.TrimPrefix(dir, e.dir), 0o700), root.Close())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errTakenDown
	}
	return atomicfile.ExplainFullDisk(err, dir)
}
