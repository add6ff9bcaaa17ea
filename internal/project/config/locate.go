package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Location is what a path on the command line of `seatrial test` stands for.
type Location struct {
	// Project is the project's folder, as Resolve returns it.
	Project string
	// File is the project's settings. It is empty for tests that run on a bare cluster.
	File string
	// Tests is the folder or file whose tests to run, as RealPath returns it. It is empty for the whole project.
	Tests string
	// Unused is set with no File. It is the nearest settings file above, which does not include the path.
	Unused string
	// Omitted are the test files beneath Tests that are in none of the project's suites.
	Omitted []string
}

// Locate finds the project of a folder or a test file. A folder with its own settings is a project.
// Any other path belongs to the nearest project above it that has Chainsaw tests there. If there is none, the
// folder is a project with no settings. outline reads the settings of a candidate.
func Locate(path string, outline func(dir string) Outline) (Location, error) {
	folder, isFile := path, isTestFile(path)
	if isFile {
		folder = filepath.Dir(path)
	}
	dir, err := Resolve(folder)
	if err != nil {
		return Location{}, err
	}
	own := Location{Project: dir}
	own.File, err = findFile(dir)
	if err != nil {
		return Location{}, err
	}
	tests := dir
	if isFile {
		tests = filepath.Join(dir, filepath.Base(path))
		own.Tests = tests
	}
	if own.File != "" {
		return own, nil
	}
	for _, project := range projectsAbove(folder, dir) {
		settings := outline(project)
		if slices.ContainsFunc(settings.Tests, func(s Suite) bool { return s.Overlaps(tests) }) {
			return Location{Project: project, File: settingsIn(project), Tests: tests, Omitted: omittedTests(tests, settings.Tests)}, nil
		}
		if own.Unused == "" {
			own.Unused = settingsIn(project)
		}
	}
	return own, nil
}

// omittedTests knows test files only by Chainsaw's default names, since no suite gives others.
func omittedTests(root string, suites []Suite) []string {
	var omitted []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil: // The root cannot be read, which loading the tests reports.
		case entry.IsDir():
			if slices.ContainsFunc(suites, func(s Suite) bool { return s.Chainsaw != "" && Within(path, RealPath(s.Chainsaw)) }) {
				return filepath.SkipDir
			}
		case path != root && (entry.Name() == "chainsaw-test.yaml" || entry.Name() == "chainsaw-test.yml"):
			omitted = append(omitted, path)
		}
		return nil
	})
	return omitted
}

func isTestFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !slices.Contains(fileNames, filepath.Base(path))
}

// projectsAbove returns the folders with settings above a folder, the nearest first. It looks
// above the path as it was written too, since a project may have a link to tests that lie elsewhere.
func projectsAbove(written, resolved string) []string {
	absolute, _ := filepath.Abs(written)
	var projects []string
	for _, dir := range []string{resolved, absolute} {
		for dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
			file, project := settingsIn(dir), RealPath(dir)
			if file != "" && isTrusted(file, resolved) && !slices.Contains(projects, project) {
				projects = append(projects, project)
			}
		}
	}
	return projects
}

// settingsIn returns a folder's settings file, or "". Unlike findFile, it leaves mistakes for Load to report.
func settingsIn(dir string) string {
	for _, name := range fileNames {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); err == nil {
			return file
		}
	}
	return ""
}

// isTrusted reports whether a settings file belongs to the user, or to the owner of the tests that the user
// asked to run. Settings run commands, and anyone could leave a file in a shared folder such as /tmp.
func isTrusted(file, testsDir string) bool {
	owner, known := ownerOf(file)
	if !known {
		return false
	}
	testsOwner, known := ownerOf(testsDir)
	return owner == os.Geteuid() || known && owner == testsOwner
}

func ownerOf(path string) (uid int, known bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, false
	}
	stat, known := info.Sys().(*syscall.Stat_t)
	if !known {
		return 0, false
	}
	return int(stat.Uid), true
}

// Overlaps reports whether the suite may have Chainsaw tests at or beneath a path, which is as RealPath returns it.
func (s Suite) Overlaps(path string) bool {
	if s.Chainsaw == "" {
		return false
	}
	root := RealPath(s.Chainsaw)
	return Within(path, root) || Within(root, path)
}

// RealPath returns the absolute path of a folder or file, with the links to folders followed.
// A link to a file is not followed, since several tests may link to one file.
func RealPath(path string) string {
	if dir, err := Resolve(path); err == nil {
		return dir
	}
	if dir, err := Resolve(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// Within reports whether a path is root or lies beneath it. Both are clean and absolute.
func Within(path, root string) bool {
	return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
}
