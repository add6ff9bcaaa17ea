// Package shim lets this binary stand in for kind and docker while one command runs. It has what
// the shims share with the seatrial that started the command: the session's folder, and the
// variables that lead the command there. The shims themselves are the packages beneath it.
package shim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const sessionFile = "session.json"

// Session is what a shim knows of the command that it serves.
type Session struct {
	// Dir is a private folder that goes when the command ends.
	Dir string
	// Project is the project's folder, which may have no seatrial.yaml. It is also the scope of the images' tags.
	Project string
	Options config.Options
	Cache   string
	// Names are those of the shims that are on.
	Names []string
	// UserKubeconfigs are the files that no shim may write.
	UserKubeconfigs []string
}

// Streams are a shim's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Program is a shim. It takes the arguments after its name, and returns its exit status.
type Program func(ctx context.Context, session Session, streams Streams, args []string) int

// Config reads the project's settings. Their File is empty if it has no seatrial.yaml.
func (s Session) Config() (*config.Config, error) { return config.Load(s.Project, s.Options) }

// Has reports whether a shim is on.
func (s Session) Has(name string) bool { return slices.Contains(s.Names, name) }

// Bin is the folder with a link to this binary for each shim.
func (s Session) Bin() string { return filepath.Join(s.Dir, "bin") }

// Kubeconfig is the command's own file, to which kind adds its contexts.
func (s Session) Kubeconfig() string { return filepath.Join(s.Dir, "kubeconfig") }

// Install fills the session's folder, which must exist.
func (s Session) Install() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Mkdir(s.Bin(), 0o700); err != nil {
		return atomicfile.ExplainFullDisk(err, s.Dir)
	}
	for _, name := range s.Names {
		if err := os.Symlink(self, filepath.Join(s.Bin(), name)); err != nil {
			return atomicfile.ExplainFullDisk(err, s.Dir)
		}
	}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return atomicfile.Replace(filepath.Join(s.Dir, sessionFile), data)
}

// Find returns the session of a shim that was called as program. It goes by folders and
// not by a variable of its own, since tests often pass on nothing but the PATH.
func Find(program, path string) (Session, error) {
	name := filepath.Base(program)
	folders := filepath.SplitList(path)
	if strings.Contains(program, "/") {
		folders = slices.Insert(folders, 0, filepath.Dir(program))
	}
	for _, folder := range folders {
		if session, err := readSession(folder); err == nil && session.Has(name) {
			return session, nil
		}
	}
	return Session{}, fmt.Errorf("this %s is seatrial's, which works only within `seatrial run --shims %s -- COMMAND`", name, name)
}

func readSession(bin string) (Session, error) {
	data, err := os.ReadFile(filepath.Join(bin, "..", sessionFile))
	if err != nil {
		return Session{}, err
	}
	var session Session
	if err := json.Unmarshal(data, &session); err != nil {
		return Session{}, err
	}
	if !SameFile(session.Bin(), bin) {
		return Session{}, errors.New("the file is another program's")
	}
	return session, nil
}

// SameFile reports whether two paths lead to one file, which need not exist yet.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if firstErr == nil && secondErr == nil {
		return os.SameFile(first, second)
	}
	if firstErr == nil || secondErr == nil {
		return false
	}
	return filepath.Base(a) == filepath.Base(b) && (a == b || SameFile(filepath.Dir(a), filepath.Dir(b)))
}
