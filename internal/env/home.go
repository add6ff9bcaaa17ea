package env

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
	if err == nil {
		err = h.keepPrivate()
	}
	if err == nil && strings.ContainsRune(h.State, filepath.ListSeparator) {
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

// aliasState leaves its descriptor open, also for the kubectl that this process may become.
func (h Home) aliasState() (string, error) {
	if err := h.makeDir(h.State); err != nil {
		return "", err
	}
	fd, err := syscall.Open(h.State, syscall.O_RDONLY, 0)
	if alias := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd); err == nil && exists(alias) {
		return alias, nil
	}
	return "", fmt.Errorf("%s has a colon, so it cannot be named in PATH or KUBECONFIG; set SEATRIAL_HOME to another folder", h.State)
}

// listable returns a path to a folder of the state that PATH and KUBECONFIG can hold.
func (h Home) listable(dir string) string {
	if h.stateAlias == "" {
		return dir
	}
	return strings.Replace(dir, h.State, h.stateAlias, 1)
}

func (h Home) environmentsDir() string { return filepath.Join(h.State, "environments") }

func (h Home) throwawayDir() string { return filepath.Join(h.State, "throwaway") }

// keptDir is the folder of the environment that belongs to a project's folder.
func (h Home) keptDir(project string) string {
	return filepath.Join(h.environmentsDir(), shortHash(project))
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (h Home) makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return atomicfile.ExplainFullDisk(fmt.Errorf("%w; set SEATRIAL_HOME to a folder that you may write to", err), dir)
	}
	return nil
}

// RunDir names a folder for the evidence and reports of a run that has no
// --artifacts, and removes all but the newest of earlier runs'.
func (h Home) RunDir() string {
	const keptRuns = 10
	parent := h.runsDir()
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries[:max(0, len(entries)-keptRuns)] {
		_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
	}
	return filepath.Join(parent, time.Now().UTC().Format("20060102-150405.000"))
}

func (h Home) runsDir() string { return filepath.Join(h.Cache, "failures") }
