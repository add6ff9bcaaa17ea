// Package owner is the part of the shims that runs in the seatrial which started the
// command. Whatever the shims make belongs to that process, and so ends with it.
package owner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/shim"
	"github.com/seatrial/seatrial/internal/shim/kind"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Command describes the command that is to get shims.
type Command struct {
	Shims []string
	// Environ has the variables that reach the environment, and Dir is where the command runs.
	Environ []string
	Dir     string
	// Options are those with which to read seatrial.yaml.
	Options config.Options
	// Observe, if set, is told of each cluster that kind creates.
	Observe kind.Observer
}

// Shims are the shims of one command.
type Shims struct {
	shim.Session
	// Environ is the command's whole environment.
	Environ []string
	undo    []func()
}

// Start sets the shims up, and says that they are seatrial's. They do not say so
// themselves, since tests read what they print. The caller must Close them.
func Start(ctx context.Context, e *environment.Environment, command Command) (*Shims, error) {
	s := &Shims{}
	if err := s.start(ctx, e, command); err != nil {
		s.Close()
		return nil, fmt.Errorf("setting up the shims: %w", err)
	}
	if len(s.Names) == 1 {
		e.Emit(event.Note{Text: s.Names[0] + " is seatrial's shim for this command"})
	} else {
		e.Emit(event.Note{Text: strings.Join(s.Names, " and ") + " are seatrial's shims for this command"})
	}
	return s, nil
}

func (s *Shims) start(ctx context.Context, e *environment.Environment, command Command) error {
	dir, remove, err := e.HoldScratch()
	if err != nil {
		return err
	}
	s.undo = append(s.undo, remove)
	isOff := func(name string) bool { return !slices.Contains(command.Shims, name) }
	s.Session = shim.Session{
		Dir:             dir,
		Project:         e.State().Project,
		Options:         command.Options,
		Cache:           e.Cache(),
		Names:           slices.DeleteFunc(slices.Clone(config.Shims), isOff),
		UserKubeconfigs: shim.UserKubeconfigs(),
	}
	if err := s.Install(); err != nil {
		return err
	}
	s.Environ = s.Session.Environ(command.Environ, command.Dir)
	// Between two calls of docker, nothing else would keep its images from being pruned.
	tags, err := image.OpenStore(s.Cache).OpenTags(ctx, s.Project)
	if err != nil {
		return err
	}
	s.undo = append(s.undo, tags.Close)
	if !s.Has(config.KindShim) {
		return nil
	}
	return s.startKind(e, command)
}

func (s *Shims) startKind(e *environment.Environment, command Command) error {
	// The environment's own file outlasts the command, so kind's contexts go into a copy.
	original, _ := process.Lookup(command.Environ, "KUBECONFIG")
	kubeconfig, err := os.ReadFile(original)
	if err != nil {
		return err
	}
	if err := atomicfile.Replace(s.Kubeconfig(), kubeconfig); err != nil {
		return err
	}
	server, err := kind.Serve(e, s.Session, command.Observe)
	if err != nil {
		return err
	}
	s.undo = append(s.undo, server.Close)
	return nil
}

// Close deletes the clusters that kind has created, and the shims.
func (s *Shims) Close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}
