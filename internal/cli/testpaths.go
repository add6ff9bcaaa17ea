package cli

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// locateTests returns the project that the arguments of `test` belong to, and the
// paths that pick among its tests. With no paths, all its tests are meant.
func locateTests(manager environment.Manager, args []string) (dir string, paths []string, err error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	var first config.Location
	whole := false
	for i, arg := range args {
		location, err := locate(manager, arg)
		if err != nil {
			return "", nil, err
		}
		if i == 0 {
			first = location
		}
		if location.Project != first.Project {
			const problem = "%s and %s are not in the suites of one project; test each alone, or name folders of tests with --test-dir"
			return "", nil, input.Errorf(input.Position{}, problem, args[0], arg)
		}
		if len(location.Omitted) > 0 {
			const omitted = "%s has test files that are in no suite and do not run (%d), such as %s; add their folder to \"tests\""
			manager.Emit(event.Warning{Text: fmt.Sprintf(omitted, arg, len(location.Omitted), input.Display(location.Omitted[0]))})
		}
		whole = whole || location.Tests == ""
		paths = append(paths, location.Tests)
	}
	if first.Unused != "" {
		text := fmt.Sprintf("no suite of %s includes %s, so its tests run on a bare cluster", input.Display(first.Unused), args[0])
		manager.Emit(event.Note{Text: text})
	}
	if whole {
		return first.Project, nil, nil
	}
	if first.File != "" {
		manager.Emit(event.Note{Text: "using the project " + input.Display(first.File)})
	}
	return first.Project, paths, nil
}

// locate is config.Locate, except that a folder stays a project of its own while `seatrial up` has an environment for it.
func locate(manager environment.Manager, path string) (config.Location, error) {
	location, err := config.Locate(path, manager.Outline)
	if err != nil || location.Tests == "" {
		return location, err
	}
	manager.Emit = event.Discard
	if status, err := manager.Status(location.Tests); err == nil && status.State != nil {
		return config.Location{Project: location.Tests}, nil
	}
	return location, nil
}
