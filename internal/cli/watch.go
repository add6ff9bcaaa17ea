package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/testrun"
	"github.com/seatrial/seatrial/internal/watch"
)

// checkWatch refuses the flags that do not go with --watch, or without it.
func (f *testFlags) checkWatch(varFiles []string) error {
	switch {
	case !f.watch && len(f.watchIgnore) > 0:
		return errors.New("--watch-ignore needs --watch")
	case !f.watch:
		return nil
	case f.list:
		return errors.New("--list runs nothing, so it does not go with --watch")
	case f.pause:
		return errors.New("--pause-on-failure would keep --watch from running on a save; " +
			"to look around after a failure, use `seatrial up` and --skip-delete")
	}
	for _, name := range slices.Concat(f.valueFiles, varFiles) {
		if name == "-" || isPipe(name) {
			return fmt.Errorf("%q can be read only once, and --watch reads it for each run; name a file", name)
		}
	}
	for _, pattern := range f.watchIgnore {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return fmt.Errorf("--watch-ignore %q: %w; write it as for a shell, such as '*.md'", pattern, err)
		}
	}
	return nil
}

func (a *app) watch(ctx context.Context, manager environment.Manager, dir string, flags testFlags) error {
	err := testrun.Watch(ctx, manager, dir, flags.scope(a.project.varFiles), func(session *testrun.Session) {
		err := a.testOnce(ctx, session, manager, dir, flags)
		if err != nil && ctx.Err() == nil {
			a.report.Error(err)
		}
	})
	return untilInterrupted(ctx, err)
}

// testOnce is one run of --watch. It reads the files that flags name again, into its own copy of the flags.
func (a *app) testOnce(ctx context.Context, session *testrun.Session, manager environment.Manager, dir string, flags testFlags) error {
	options, err := a.project.options()
	if err != nil {
		return flags.refuse(err)
	}
	manager.Options = options
	if err := flags.complete(); err != nil {
		return flags.refuse(err)
	}
	run := a.test(ctx, manager.Home, dir, flags, func(options testrun.TestOptions) (testrun.Outcome, error) {
		return session.Test(ctx, manager, options)
	})
	return run.Err()
}

// scope returns the files that the flags add to the watch, and excludes those that they make a run write.
func (f *testFlags) scope(varFiles []string) watch.Scope {
	scope := watch.Scope{Roots: absolute(slices.Concat(f.TestDirs, f.valueFiles, varFiles, []string{f.Chainsaw.Config}))}
	for _, pattern := range f.watchIgnore {
		scope.Patterns = append(scope.Patterns, filepath.Clean(pattern))
	}
	// The whole folder cannot be excluded, since it may be the project's.
	if f.artifacts != "" {
		for _, name := range append(verdictFiles(), coverFile, rolesFile, evidenceFolder) {
			scope.Excluded = append(scope.Excluded, filepath.Join(f.artifacts, name))
		}
	}
	// Our own output may be redirected into the project.
	scope.Excluded = append(absolute(scope.Excluded), "/proc/self/fd/1", "/proc/self/fd/2")
	return scope
}

func absolute(names []string) []string {
	var paths []string
	for _, name := range names {
		if path, err := filepath.Abs(name); name != "" && err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
