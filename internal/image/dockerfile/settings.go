package dockerfile

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// configure follows an instruction that changes no file.
func (b *builder) configure(s *stage, command instructions.Command) error {
	settings := &s.image.Config
	switch c := command.(type) {
	case *instructions.EnvCommand:
		for _, pair := range c.Env {
			s.setEnv(pair.Key, pair.Value)
		}
	case *instructions.LabelCommand:
		for _, pair := range c.Labels {
			settings.Labels = with(settings.Labels, pair.Key, pair.Value)
		}
	case *instructions.VolumeCommand:
		for _, volume := range c.Volumes {
			settings.Volumes = with(settings.Volumes, volume, struct{}{})
		}
	case *instructions.CmdCommand:
		settings.Cmd, s.hasCmd = s.commandLine(c.CmdLine, c.PrependShell), true
	case *instructions.EntrypointCommand:
		settings.Entrypoint = s.commandLine(c.CmdLine, c.PrependShell)
		if !s.hasCmd {
			settings.Cmd = nil
		}
	case *instructions.HealthCheckCommand:
		settings.Healthcheck = &v1.HealthConfig{
			Test: c.Health.Test, Interval: c.Health.Interval, Timeout: c.Health.Timeout,
			StartPeriod: c.Health.StartPeriod, Retries: c.Health.Retries,
		}
	case *instructions.ExposeCommand:
		return b.expose(s, c.Ports)
	case *instructions.UserCommand:
		settings.User = c.User
	case *instructions.ShellCommand:
		settings.Shell = c.Shell
	case *instructions.StopSignalCommand:
		settings.StopSignal = c.Signal
	case *instructions.OnbuildCommand:
		settings.OnBuild = append(settings.OnBuild, c.Expression)
	case *instructions.MaintainerCommand:
		s.image.Author = c.Maintainer
	default:
		return unsupported(strings.ToUpper(command.Name()))
	}
	return nil
}

func (s *stage) commandLine(words []string, inShell bool) []string {
	switch {
	case !inShell:
		return words
	case len(s.image.Config.Shell) == 0:
		return []string{"/bin/sh", "-c", strings.Join(words, " ")}
	}
	return append(slices.Clone(s.image.Config.Shell), strings.Join(words, " "))
}

func (b *builder) expose(s *stage, written []string) error {
	words, err := b.lexer.ProcessWords(strings.Join(written, " "), shell.EnvsFromSlice(s.variables))
	if err != nil {
		return mistakef("%v", err)
	}
	for _, word := range words {
		// Docker lets a host's address and port pass, and ignores them.
		ports, protocol, _ := strings.Cut(word[strings.LastIndex(word, ":")+1:], "/")
		protocol = cmp.Or(strings.ToLower(protocol), "tcp")
		from, to, _ := strings.Cut(ports, "-")
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(cmp.Or(to, from), 10, 16)
		if firstErr != nil || lastErr != nil || last < first || !slices.Contains([]string{"tcp", "udp", "sctp"}, protocol) {
			return mistakef("%q is not a port such as 8080, 53/udp or 8000-8010", word)
		}
		for port := first; port <= last; port++ {
			s.image.Config.ExposedPorts = with(s.image.Config.ExposedPorts, fmt.Sprintf("%d/%s", port, protocol), struct{}{})
		}
	}
	return nil
}

// absolute takes a path from the stage's working directory.
func (s *stage) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", s.image.Config.WorkingDir, name)
}

// planWorkdir makes the folder for the current user.
func (b *builder) planWorkdir(s *stage, c *instructions.WorkdirCommand) action {
	dir, user := s.absolute(c.Path), s.image.Config.User
	s.image.Config.WorkingDir = dir
	return func(ctx context.Context, beneath []v1.Hash) (v1.Hash, bool, error) {
		root, err := b.treeOf(beneath)
		if err != nil {
			return v1.Hash{}, false, err
		}
		if _, existing := root.resolve(dir); existing.isFolder() {
			return v1.Hash{}, false, nil
		}
		made := b.changesTo(root)
		if made.newFolder.Uid, made.newFolder.Gid, err = lookupOwner(root, user); err != nil {
			return v1.Hash{}, false, err
		}
		if _, err := made.makeFolder(dir); err != nil {
			return v1.Hash{}, false, err
		}
		return b.storeChanges(ctx, made)
	}
}
