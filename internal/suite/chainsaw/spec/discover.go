package spec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Load returns the tests in a file, or at any depth of a folder, in the order
// of their folders. The error joins an *input.Error for each document that is
// not a test at all; the others are still returned. Files that are left out go to warn,
// and those that only look like tests do so as a *StrayError.
func Load(settings config.Suite, configuration Configuration, warn func(error)) ([]Test, error) {
	info, err := os.Stat(settings.Chainsaw)
	d := discovery{Configuration: configuration, root: settings.Chainsaw, manifests: settings.ComponentPaths, warn: warn}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		suggestion := input.SuggestPath("", settings.Chainsaw)
		return nil, input.Errorf(settings.At, "%s does not exist%s", input.Display(settings.Chainsaw), suggestion)
	case err != nil:
		return nil, input.Errorf(settings.At, "cannot read the tests: %v", err)
	case info.IsDir():
		d.search(settings.Chainsaw)
		d.markKUTTLTests()
		d.warnOfStrays()
	default:
		d.add(loadFile(settings.Chainsaw, d.Settings))
	}
	slices.SortStableFunc(d.tests, func(a, b Test) int { return strings.Compare(a.Dir, b.Dir) })
	return d.tests, errors.Join(d.errs...)
}

type discovery struct {
	Configuration
	root        string
	manifests   []string
	strays      []*StrayError
	kuttlSuites []kuttlSuite
	tests       []Test
	// testless are the folders that are no test.
	testless []string
	errs     []error
	warn     func(error)
}

func (d *discovery) add(tests []Test, errs []error) {
	d.tests = append(d.tests, tests...)
	d.errs = append(d.errs, errs...)
}

// search does not follow links to folders.
func (d *discovery) search(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		d.errs = append(d.errs, input.Errorf(input.Position{File: dir}, "cannot look for tests here: %v", input.Cause(err)))
		return
	}
	var others []string
	hasTests := d.loadTestFiles(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git":
			continue
		case entry.IsDir():
			d.search(path)
		case !slices.Contains(d.manifests, path) && !slices.Contains(d.TestFiles(), entry.Name()):
			others = append(others, entry.Name())
			d.inspect(path)
		}
	}
	if hasTests || slices.Contains(d.manifests, dir) {
		return
	}
	tests := numberedTest(dir, others, d.Settings)
	d.add(tests, nil)
	if len(tests) == 0 {
		d.testless = append(d.testless, dir)
	}
}

// loadTestFiles loads a folder's test files, and reports whether it has any. Chainsaw
// opens only the first, so a mistake in a second one is a warning and not an error.
func (d *discovery) loadTestFiles(dir string) bool {
	found := false
	for _, name := range d.TestFiles() {
		file := filepath.Join(dir, name)
		if info, err := os.Lstat(file); err != nil || info.IsDir() {
			continue
		}
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			d.warn(input.Errorf(input.Position{File: file}, "this link leads nowhere, so it is left out"))
			continue
		}
		tests, errs := loadFile(file, d.Settings)
		if err := firstLoadError(tests, errs); found && err != nil {
			d.warn(input.Errorf(input.Position{File: file}, "this second test file of its folder is left out, as in Chainsaw: %v", err))
			continue
		}
		d.add(tests, errs)
		found = true
	}
	return found
}

func firstLoadError(tests []Test, fileErrors []error) error {
	if len(fileErrors) > 0 {
		return fileErrors[0]
	}
	for _, test := range tests {
		if len(test.LoadErrors) > 0 {
			return test.LoadErrors[0]
		}
	}
	return nil
}

// TestFiles returns the names that a test file may have.
func (c Configuration) TestFiles() []string {
	if filepath.Ext(c.TestFile) != "" {
		return []string{c.TestFile}
	}
	return []string{c.TestFile + ".yaml", c.TestFile + ".yml", c.TestFile + ".json"}
}
