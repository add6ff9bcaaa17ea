package spec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/input"
)

// Load returns the tests in a file, or at any depth of a folder, in the order
// of their folders. The error joins an *input.Error for each document that is
// not a test at all; the others are still returned.
func Load(settings config.Suite, configuration Configuration) ([]Test, error) {
	info, err := os.Stat(settings.Chainsaw)
	d := discovery{Configuration: configuration, manifests: settings.NotTests}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, input.Errorf(settings.At, "%s does not exist%s", input.Display(settings.Chainsaw), input.SuggestPath("", settings.Chainsaw))
	case err != nil:
		return nil, input.Errorf(settings.At, "cannot read the tests: %v", err)
	case info.IsDir():
		d.search(settings.Chainsaw)
	default:
		d.add(loadFile(settings.Chainsaw, d.Settings))
	}
	slices.SortStableFunc(d.tests, func(a, b Test) int { return strings.Compare(a.Dir, b.Dir) })
	return d.tests, errors.Join(d.errs...)
}

type discovery struct {
	Configuration
	manifests []string
	tests     []Test
	errs      []error
}

func (d *discovery) add(tests []Test, errs []error) {
	d.tests, d.errs = append(d.tests, tests...), append(d.errs, errs...)
}

// search does not follow links to folders.
func (d *discovery) search(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		d.errs = append(d.errs, input.Errorf(input.Position{File: dir}, "cannot look for tests here: %v", input.Cause(err)))
		return
	}
	var others []string
	hasTests := false
	for _, name := range d.TestFiles() {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			d.add(loadFile(filepath.Join(dir, name), d.Settings))
			hasTests = true
		}
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Name() == ".git":
		case entry.IsDir():
			d.search(path)
		case !slices.Contains(d.manifests, path):
			others = append(others, entry.Name())
		}
	}
	if !hasTests && !slices.Contains(d.manifests, dir) {
		d.add(numberedTest(dir, others, d.Settings), nil)
	}
}

// TestFiles returns the names that a test file may have.
func (c Configuration) TestFiles() []string {
	if filepath.Ext(c.TestFile) != "" {
		return []string{c.TestFile}
	}
	return []string{c.TestFile + ".yaml", c.TestFile + ".yml", c.TestFile + ".json"}
}
