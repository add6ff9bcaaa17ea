package spec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/input"
)

const configurationFile = ".chainsaw.yaml"

// Chainsaw makes a test of any folder with numbered files. Manifests are often
// numbered too, so only these names are taken as a sign of one.
var numberedCheck = regexp.MustCompile(`^\d+-(assert|errors)\.ya?ml$`)

// Load returns the tests in a file, or in the chainsaw-test.yaml files at any
// depth of a folder. Its errors are *input.Error, joined; at is where the user
// named the path.
func Load(path string, at input.Position) ([]Test, error) {
	files, err := discover(path, at)
	errs := []error{err}
	var tests []Test
	for _, file := range files {
		found, err := loadFile(file)
		tests, errs = append(tests, found...), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return tests, nil
}

func discover(path string, at input.Position) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, input.Errorf(at, "%s does not exist%s", input.Display(path), input.SuggestPath("", path))
	case err != nil:
		return nil, input.Errorf(at, "cannot read the tests: %v", err)
	case !info.IsDir():
		return []string{path}, refuseConfiguration(filepath.Dir(path))
	}
	files, err := testFiles(path)
	return files, errors.Join(refuseConfiguration(path), err)
}

func refuseConfiguration(dir string) error {
	file := filepath.Join(dir, configurationFile)
	if _, err := os.Lstat(file); err == nil {
		return unsupported(input.Position{File: file, Line: 1}, "a Chainsaw configuration file", "move its settings into the tests")
	}
	return nil
}

// testFiles lists a folder's own tests before those of its subfolders. Links to
// folders are not followed.
func testFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, input.Errorf(input.Position{File: dir}, "cannot look for tests here: %v", errors.Unwrap(err))
	}
	var own, nested []string
	var errs []error
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch name := entry.Name(); {
		case name == ".git":
		case entry.IsDir():
			files, err := testFiles(path)
			nested, errs = append(nested, files...), append(errs, err)
		case name == "chainsaw-test.yaml" || name == "chainsaw-test.yml":
			own = append(own, path)
		}
	}
	numbered := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return numberedCheck.MatchString(e.Name()) })
	if len(own) == 0 && numbered >= 0 {
		at := input.Position{File: filepath.Join(dir, entries[numbered].Name()), Line: 1}
		errs = append(errs, unsupported(at, "a test made of numbered files", "add a chainsaw-test.yaml that names them"))
	}
	return append(own, nested...), errors.Join(errs...)
}
