package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// namedXML finds such names in a command as that of --junitxml=out/report.xml.
var namedXML = regexp.MustCompile(`"([^"=]+\.xml)"|'([^'=]+\.xml)'|([^\s"'=<>;&|]+\.xml)\b`)

// reports are the JUnit files that one run of a command may write.
type reports struct {
	dir string
	// declared are the suite's "junit" patterns. Each must match a newly written file.
	declared []config.Path
	// guessed are the files that the command line names. They count only if they are written and are JUnit.
	guessed []string
	// ownPath is what the command finds in SEATRIAL_JUNIT.
	ownPath string
	pytest  *pytestPipe
	// modTimes has the files that existed before the run, so that an old report is not taken for a new one.
	modTimes map[string]time.Time
}

func (s *Suite) expectReports(scratch string) *reports {
	r := &reports{
		dir:      s.dir,
		declared: s.spec.JUnit,
		modTimes: map[string]time.Time{},
		ownPath:  filepath.Join(scratch, "junit.xml"),
	}
	if len(r.declared) == 0 {
		r.pytest = openPytestPipe(filepath.Join(scratch, "pytest.xml"))
	}
	for _, parts := range namedXML.FindAllStringSubmatch(s.spec.Run, -1) {
		name := cmp.Or(parts[1:]...)
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.dir, name)
		}
		r.guessed = append(r.guessed, name)
	}
	for _, pattern := range r.declared {
		r.guessed = append(r.guessed, r.matches(pattern.Name)...)
	}
	for _, file := range r.guessed {
		if info, err := os.Stat(file); err == nil {
			r.modTimes[file] = info.ModTime()
		}
	}
	return r
}

// variables returns the suite's own variables, and those that tell a command where to write reports.
func (r *reports) variables(inherited []string, own map[string]string) map[string]string {
	variables := map[string]string{"SEATRIAL_JUNIT": r.ownPath}
	maps.Copy(variables, own)
	if r.pytest != nil {
		theirs, _ := process.Lookup(inherited, "PYTEST_ADDOPTS")
		variables["PYTEST_ADDOPTS"] = strings.TrimSpace(r.pytest.option() + " " + theirs)
	}
	return variables
}

// matches expands a glob. Special characters in the project's own path are taken literally.
func (r *reports) matches(pattern string) []string {
	relative, err := filepath.Rel(r.dir, pattern)
	if err != nil || !filepath.IsLocal(relative) {
		files, _ := filepath.Glob(pattern)
		return files
	}
	files, _ := fs.Glob(os.DirFS(r.dir), relative)
	for i, file := range files {
		files[i] = filepath.Join(r.dir, file)
	}
	return files
}

func (r *reports) stale(file string) bool {
	info, err := os.Stat(file)
	return err != nil || info.ModTime().Equal(r.modTimes[file])
}

// read returns the cases of all reports. A report that the user asked for must have one.
func (r *reports) read() ([]event.Result, error) {
	var cases []event.Result
	if r.pytest != nil {
		cases = r.pytest.cases(r.dir)
	}
	var errs []error
	files := map[string]*reportFile{}
	readAll := func(paths ...string) (written []*reportFile) {
		for _, path := range slices.DeleteFunc(paths, r.stale) {
			if files[path] == nil {
				files[path] = r.readFile(path)
			}
			written = append(written, files[path])
		}
		return written
	}
	errs = append(errs, require(readAll(r.ownPath)))
	for _, pattern := range r.declared {
		written := readAll(r.matches(pattern.Name)...)
		if len(written) == 0 {
			path := input.Display(pattern.Name)
			errs = append(errs, fmt.Errorf(`the command wrote no report at %s; correct "junit" at %s`, path, pattern.At))
		}
		errs = append(errs, require(written))
	}
	guessed := slices.DeleteFunc(readAll(slices.Compact(slices.Sorted(slices.Values(r.guessed)))...), func(file *reportFile) bool {
		return file.required || errors.Is(file.err, errNotJUnit)
	})
	for _, path := range slices.Sorted(maps.Keys(files)) {
		cases = append(cases, files[path].cases...)
	}
	if len(cases) == 0 || slices.ContainsFunc(guessed, func(file *reportFile) bool { return file.err != nil }) {
		errs = append(errs, require(guessed))
	}
	return cases, errors.Join(errs...)
}

// reportFile is a file that the command wrote.
type reportFile struct {
	path     string
	cases    []event.Result
	err      error
	required bool
}

func (r *reports) readFile(path string) *reportFile {
	file := &reportFile{path: input.Display(path)}
	data, err := os.ReadFile(path)
	if err != nil {
		file.err = input.Cause(err)
		return file
	}
	file.cases, file.err = parseJUnit(data, r.dir)
	return file
}

// require fails unless all files are reports, and one has a case. Some tools write a file for every class, even one without tests.
func require(files []*reportFile) error {
	var errs []error
	cases := 0
	for _, file := range files {
		file.required = true
		cases += len(file.cases)
		if file.err != nil {
			errs = append(errs, fmt.Errorf("%s is not a JUnit report: %w", file.path, file.err))
		}
	}
	if len(files) > 0 && len(errs) == 0 && cases == 0 {
		return fmt.Errorf("the report %s has no test case; check what the command selects", files[0].path)
	}
	return errors.Join(errs...)
}
