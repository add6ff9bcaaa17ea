package env

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/internal/event"
)

// Home is where seatrial keeps what outlasts a command.
type Home struct{ State, Cache string }

// FindHome returns SEATRIAL_HOME's folders, or else the XDG ones.
func FindHome() (Home, error) {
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

// keptDir is the folder of the environment that belongs to a project's folder.
func (h Home) keptDir(project string) string {
	return filepath.Join(h.State, "environments", shortHash(project))
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (h Home) makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("%w; set SEATRIAL_HOME to a folder that you may write to", err)
	}
	return nil
}

// lock keeps other commands from changing a project's environment.
func (h Home) lock(ctx context.Context, project string, emit event.Sink) (unlock func(), err error) {
	dir := h.keptDir(project)
	if err := h.makeDir(filepath.Dir(dir)); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	if locked, err := lock.TryLock(); !locked && err == nil {
		emit(event.Note{Text: "waiting for another seatrial command on this folder's environment"})
	}
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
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
