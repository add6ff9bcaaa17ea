package state

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/seatrial/seatrial/internal/envtest"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

// keepPrivate guards the folders that all else lies beneath. They are made
// private, but a copy or a CI cache may have opened them, and in a shared place
// another user may have been first.
func (h Home) keepPrivate() error {
	const others = 0o077
	for _, dir := range []string{
		h.environmentsDir(), h.throwawayDir(), h.RunsDir(), filepath.Dir(h.ResultsDir()), filepath.Join(h.Cache, "prepare"),
		filepath.Dir(fetch.Dir(h.Cache)), filepath.Dir(image.Dir(h.Cache)), filepath.Dir(image.UnpackedDir(h.Cache)),
		filepath.Dir(envtest.Dir(h.Cache)),
	} {
		info, err := os.Stat(dir)
		if err != nil {
			continue
		}
		if !isOurs(info) {
			return fmt.Errorf("%s belongs to another user, who could read and change what seatrial keeps there; "+
				"set SEATRIAL_HOME to a folder of your own", dir)
		}
		if info.Mode()&others != 0 {
			_ = os.Chmod(dir, info.Mode()&^others) // Some filesystems have no modes.
		}
	}
	return nil
}

// isOurs also trusts root, and the user who became root through sudo.
func isOurs(info fs.FileInfo) bool {
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return owner == os.Geteuid() || owner == 0 || os.Geteuid() == 0 && strconv.Itoa(owner) == os.Getenv("SUDO_UID")
}
