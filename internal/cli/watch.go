package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/testrun"
	"github.com/seatrial/seatrial/internal/watch"
)

// checkWatch refuses the flags that do not go with --watch, or without it.
func (f *testFlags) checkWatch(varFiles []string) error {
	switch {
	case !f.watch && len(f.unwatched) > 0:
		return errors.New("--watch-ignore needs --watch")
	case !f.watch:
		return nil
	case f.list:
		return errors.New("--list runs nothing, so it does not go with --watch")
	case f.pause:
		return errors.New("--pause-on-failure would keep --watch from running on a save; to look around after a failure, use `seatrial up` and --skip-delete")
	}
	for _, name := range slices.Concat(f.valueFiles, varFiles) {
		if info, err := os.Stat(name); name == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			return fmt.Errorf("%q can be read only once, and --watch reads it for each run; name a file", name)
		}
	}
	for _, pattern := range f.unwatched {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return fmt.Errorf("--watch-ignore %q: %w; write it as for a shell, such as '*.md'", pattern, err)
		}
	}
	return nil
}

func (a *app) watch(ctx context.Context, manager environment.Manager, dir string, flags testFlags) error {
	err := testrun.Watch(ctx, manager, dir, flags.scope(a.project.varFiles), func(session *testrun.Session) {
		err := a.testAgain(ctx, session, manager, dir, flags)
		if _, said := errors.AsType[exitStatus](err); err != nil && !said && ctx.Err() == nil {
			a.report.Error(err)
		}
	})
	return untilInterrupted(ctx, err)
}

// testAgain reads the files that flags name afresh, into its own copy of them.
func (a *app) testAgain(ctx context.Context, session *testrun.Session, manager environment.Manager, dir string, flags testFlags) (err error) {
	if manager.Options, err = a.project.options(); err == nil {
		err = flags.complete()
	}
	if err != nil {
		return err
	}
	return a.test(manager.Home, dir, flags, func(options testrun.TestOptions) (testrun.Outcome, error) { return session.Test(ctx, manager, options) })
}

// scope has what the flags add to the project's sources, and what they make a run write.
func (f *testFlags) scope(varFiles []string) watch.Scope {
	scope := watch.Scope{Roots: absolute(slices.Concat(f.TestDirs, f.valueFiles, varFiles, []string{f.Chainsaw.Config}))}
	for _, pattern := range f.unwatched {
		scope.Patterns = append(scope.Patterns, filepath.Clean(pattern))
	}
	// The folder itself may be the project's.
	for _, name := range []string{junitFile, jsonFile, htmlFile, coverFile, rolesFile, evidenceFolder} {
		if f.artifacts != "" {
			scope.Excluded = append(scope.Excluded, filepath.Join(f.artifacts, name))
		}
	}
	// Our own output may be redirected into the project.
	scope.Excluded = append(absolute(scope.Excluded), "/proc/self/fd/1", "/proc/self/fd/2")
	return scope
}

func absolute(names []string) (paths []string) {
	for _, name := range names {
		if path, err := filepath.Abs(name); name != "" && err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
