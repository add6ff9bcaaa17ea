// Package envtest leads controller-runtime's envtest to this binary. It makes the folder in which envtest
// finds etcd, kube-apiserver and kubectl, and follows the servers that a command starts from there.
// The servers themselves are in embedded/standalone.
package envtest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/envtest/early"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const (
	kubectl      = "kubectl"
	settingsFile = "seatrial.json"
	// stampFile tells which build of the binary has filled the folder. It is written last.
	stampFile = "stamp"
)

// ExitBadSettings is the status with which kube-apiserver refuses its Settings.
const ExitBadSettings = 2

// Settings are those of the API server. They are kept in the folder, since with --print-path nothing else reaches it.
type Settings struct {
	// Kubernetes is the version to emulate, or empty.
	Kubernetes  string   `json:"kubernetes,omitempty"`
	Controllers []string `json:"controllers,omitempty"`
}

// Dir is the folder in cache that holds all Assets and runs.
func Dir(cache string) string { return filepath.Join(cache, "envtest", "v1") }

// Assets is a folder with etcd, kube-apiserver and kubectl.
type Assets string

// Prepare returns the folder in cache for a binary and settings. Its path is always the same for
// those, so that users can keep it, and `go test` can tell which of its cached results apply.
func Prepare(ctx context.Context, cache, binary string, settings Settings) (Assets, error) {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(binary)
	if err != nil {
		return "", err
	}
	id := sha256.Sum256(append(encoded, binary...))
	assets := Assets(filepath.Join(Dir(cache), fmt.Sprintf("%.8x", id)))
	lock, err := filelock.Await(ctx, func() (*os.File, error) {
		if err := os.MkdirAll(string(assets), 0o700); err != nil {
			return nil, err
		}
		return filelock.File(assets.path("lock"))()
	})
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	stamp := fmt.Appendln(nil, info.Size(), info.ModTime().UnixNano())
	if err := assets.fill(ctx, binary, encoded, stamp); err != nil {
		if _, isRefused := errors.AsType[*input.Error](err); isRefused {
			_ = os.RemoveAll(string(assets))
		}
		return "", err
	}
	return assets, nil
}

func (a Assets) path(name string) string { return filepath.Join(string(a), name) }

// fill leaves alone what is right already, since other commands may be using it.
func (a Assets) fill(ctx context.Context, binary string, settings, stamp []byte) error {
	if err := atomicfile.Replace(a.path(settingsFile), settings); err != nil {
		return err
	}
	for _, name := range []string{early.Etcd, early.APIServer, kubectl} {
		if err := link(binary, a.path(name)); err != nil {
			return err
		}
	}
	if last, err := os.ReadFile(a.path(stampFile)); err == nil && bytes.Equal(last, stamp) {
		return nil
	}
	for _, name := range []string{early.APIServer, early.Etcd} {
		if err := saveHelp(ctx, a.path(name)); err != nil {
			return err
		}
	}
	return atomicfile.Replace(a.path(stampFile), stamp)
}

func link(target, path string) error {
	if current, err := os.Readlink(path); err == nil && current == target {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// saveHelp also has the settings checked, since only the server knows its controllers.
func saveHelp(ctx context.Context, server string) error {
	// -h is never answered from the saved file.
	help, err := exec.CommandContext(ctx, server, "-h").CombinedOutput()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == ExitBadSettings {
		return &input.Error{Message: string(bytes.TrimSpace(help))}
	}
	if err != nil {
		return fmt.Errorf("running %s: %w\n%s", server, err, help)
	}
	return atomicfile.Replace(server+early.HelpSuffix, help)
}

// Variables returns those that lead a Makefile's suites to the folder.
func (a Assets) Variables() []string {
	return []string{
		// These outrank the KUBEBUILDER_ASSETS that most Makefiles set, and a suite's BinaryAssetsDirectory.
		"TEST_ASSET_ETCD=" + a.path(early.Etcd),
		"TEST_ASSET_KUBE_APISERVER=" + a.path(early.APIServer),
		"TEST_ASSET_KUBECTL=" + a.path(kubectl),
		// With these, setup-envtest prints the folder and downloads nothing.
		"KUBEBUILDER_ASSETS=" + string(a),
		"ENVTEST_USE_ENV=true",
	}
}

// SettingsOf returns the settings of the folder that program is in, or that it links into. Without a folder, there are none.
func SettingsOf(program string) (Settings, error) {
	var settings Settings
	path, err := exec.LookPath(program)
	if err != nil {
		path = program
	}
	for {
		file := filepath.Join(filepath.Dir(path), settingsFile)
		encoded, err := os.ReadFile(file)
		if err == nil {
			if err := json.Unmarshal(encoded, &settings); err != nil {
				return settings, fmt.Errorf("%s: %w; run `seatrial envtest` again", file, err)
			}
			return settings, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return settings, err
		}
		var isLink bool
		if path, isLink = linkTarget(path); !isLink {
			return settings, nil
		}
	}
}

func linkTarget(path string) (string, bool) {
	target, err := os.Readlink(path)
	if err != nil || filepath.IsAbs(target) {
		return target, err == nil
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, target), err == nil
}
