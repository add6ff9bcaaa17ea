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

	"k8s.io/apimachinery/pkg/util/rand"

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
	unique := rand.String(8)
	r := &reports{
		dir:      s.dir,
		declared: s.spec.JUnit,
		modTimes: map[string]time.Time{},
		ownPath:  filepath.Join(scratch, unique+"-junit.xml"),
	}
	if len(r.declared) == 0 {
		r.pytest = openPytestPipe(filepath.Join(scratch, unique+"-pytest.xml"))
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

func (r *reports) read() ([]event.Result, error) {
	var errs []error
	required := map[string]bool{r.ownPath: true}
	for _, pattern := range r.declared {
		written := slices.DeleteFunc(r.matches(pattern.Name), r.stale)
		if len(written) == 0 {
			path := input.Display(pattern.Name)
			errs = append(errs, fmt.Errorf(`the command wrote no report at %s; correct "junit" at %s`, path, pattern.At))
		}
		for _, file := range written {
			required[file] = true
		}
	}
	files := append(slices.Collect(maps.Keys(required)), r.guessed...)
	slices.Sort(files)
	var cases []event.Result
	if r.pytest != nil {
		cases = r.pytest.cases(r.dir)
	}
	for _, file := range slices.DeleteFunc(slices.Compact(files), r.stale) {
		found, err := r.readFile(file)
		cases = append(cases, found...)
		if err != nil && required[file] {
			errs = append(errs, fmt.Errorf("%s is not a JUnit report: %w", input.Display(file), err))
		}
	}
	return cases, errors.Join(errs...)
}

func (r *reports) readFile(path string) ([]event.Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, input.Cause(err)
	}
	defer func() { _ = file.Close() }()
	return parseJUnit(file, r.dir)
}
