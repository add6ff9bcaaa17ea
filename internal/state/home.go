// Package state keeps what outlasts a command: the home folders, each environment's
// state.json, the locks that commands share, and the clean-up after commands that were killed.
package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// Home is where seatrial keeps what outlasts a command.
type Home struct {
	State, Cache string
	// stateAlias leads to State, if that has a colon, for as long as this process lives.
	stateAlias string
}

// FindHome returns SEATRIAL_HOME's folders, or else the XDG ones.
func FindHome() (Home, error) {
	h, err := locateHome()
	if err != nil {
		return Home{}, err
	}
	if err := h.keepPrivate(); err != nil {
		return Home{}, err
	}
	if strings.ContainsRune(h.State, filepath.ListSeparator) {
		h.stateAlias, err = h.aliasState()
	}
	return h, err
}

func locateHome() (Home, error) {
	if dir := os.Getenv("SEATRIAL_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home{State: filepath.Join(dir, "state"), Cache: filepath.Join(dir, "cache")}, err
	}
	state, stateErr := xdgDir("XDG_STATE_HOME", ".local/state")
	cache, cacheErr := xdgDir("XDG_CACHE_HOME", ".cache")
	if stateErr != nil || cacheErr != nil {
		return Home{}, errors.New("HOME is not set; set SEATRIAL_HOME to a folder that seatrial may use")
	}
	return Home{State: state, Cache: cache}, nil
}

func xdgDir(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "seatrial"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, fallback, "seatrial"), err
}

// aliasState returns a path to the state folder that has no colon. It leaves a
// descriptor open, also for the kubectl that this process may become.
func (h Home) aliasState() (string, error) {
	if err := MakeDir(h.State); err != nil {
		return "", err
	}
	fd, err := syscall.Open(h.State, syscall.O_RDONLY, 0)
	alias := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd)
	if err != nil || !Exists(alias) {
		return "", fmt.Errorf("%s has a colon, so it cannot be named in PATH or KUBECONFIG; set SEATRIAL_HOME to another folder", h.State)
	}
	return alias, nil
}

// Alias returns a path to a folder of the state that PATH and KUBECONFIG can hold. It is valid while this process lives.
func (h Home) Alias(dir string) string {
	if h.stateAlias == "" {
		return dir
	}
	return strings.Replace(dir, h.State, h.stateAlias, 1)
}

func (h Home) environmentsDir() string { return filepath.Join(h.State, "environments") }

func (h Home) throwawayDir() string { return filepath.Join(h.State, "throwaway") }

// EnvironmentDir is the folder of the environment that belongs to a project's folder.
func (h Home) EnvironmentDir(project string) string {
	return filepath.Join(h.environmentsDir(), ID(project))
}

// EnvironmentDirs returns the folders of all projects' environments, up or not.
func (h Home) EnvironmentDirs() []string {
	var dirs []string
	entries, _ := os.ReadDir(h.environmentsDir())
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), lockSuffix) {
			dirs = append(dirs, filepath.Join(h.environmentsDir(), entry.Name()))
		}
	}
	return dirs
}

// ID returns 16 hexadecimal digits that stand for a path in the names of folders, clusters and objects.
func ID(path string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))) }

// MakeDir makes a private folder beneath the home.
func MakeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return atomicfile.ExplainFullDisk(fmt.Errorf("%w; set SEATRIAL_HOME to a folder that you may write to", err), dir)
	}
	return nil
}

// Exists reports whether there is a file or folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// RunsDir has a folder for each recent run that had no --artifacts.
func (h Home) RunsDir() string { return filepath.Join(h.Cache, "failures") }

// ResultsDir has how each project's tests last ended.
func (h Home) ResultsDir() string { return filepath.Join(h.Cache, "results", "v1") }

// RunDir names a folder for the evidence and reports of a run that has no
// --artifacts, and removes all but the newest of earlier runs'.
func (h Home) RunDir() string {
	const keptRuns = 10
	parent := h.RunsDir()
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries[:max(0, len(entries)-keptRuns)] {
		_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
	}
	return filepath.Join(parent, time.Now().UTC().Format("20060102-150405.000"))
}
