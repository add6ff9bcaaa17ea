package spec

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// KUTTL's tests are numbered files too. Chainsaw takes such a folder for a test of its own, applies
// the assertions that it does not recognise, and skips the rest, so the test passes whatever happens.

// KUTTLConfigFile is where KUTTL looks for its TestSuite.
const KUTTLConfigFile = "kuttl-test.yaml"

var (
	kuttlStep      = regexp.MustCompile(`^\d+-[^.]+$`)
	kuttlAssertion = regexp.MustCompile(`^(\d+-)?(?i:assert|errors)(-[^.]+)?((\.gotmpl)?\.ya?ml)?$`)
	kuttlTemplate  = regexp.MustCompile(`^\d+-[^.]+\.gotmpl\.yaml$`)
)

// NeedsKUTTL says why a folder's numbered files work only under KUTTL. It returns nil if Chainsaw reads them in the same way.
func (c Configuration) NeedsKUTTL(dir string) error {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var reason error
		switch isStep := kuttlStep.MatchString(entry.Name()); {
		case isStep && entry.IsDir():
			reason = c.kuttlStepFolder(path)
		case entry.IsDir():
		case isStep || numberedFile.MatchString(entry.Name()):
			reason = kuttlStepFile(path)
		}
		if reason != nil {
			return reason
		}
	}
	return nil
}

func kuttlStepFile(file string) error {
	name, at := filepath.Base(file), input.Position{File: file, Line: 1}
	parts := numberedFile.FindStringSubmatch(name)
	switch {
	case kuttlTemplate.MatchString(name):
		return input.Errorf(at, "this is a KUTTL template, which Chainsaw does not fill in")
	case kuttlAssertion.MatchString(name) && parts == nil:
		return input.Errorf(at, "this is a KUTTL assertion, which Chainsaw skips")
	case kuttlAssertion.MatchString(name) && verbOfFile(parts[2]) == Apply:
		return input.Errorf(at, "this is a KUTTL assertion, which Chainsaw would apply as a manifest")
	}
	return kuttlObjectIn(file)
}

// kuttlStepFolder looks at a folder such as 01-check. If that is a test of its own, it is not a step.
func (c Configuration) kuttlStepFolder(dir string) error {
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return c.startsTest(entry.Name()) }) {
		return nil
	}
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			continue
		}
		if kuttlAssertion.MatchString(entry.Name()) || kuttlObjectIn(file) != nil {
			return input.Errorf(input.Position{File: file, Line: 1}, "this is in the folder of a KUTTL step, which Chainsaw skips")
		}
	}
	return nil
}

func kuttlObjectIn(file string) error {
	for _, document := range documentsMentioning(file, "kuttl.dev/", "kudo.dev/") {
		if err := kuttlObject(document); err != nil {
			return err
		}
	}
	return nil
}

// kuttlObject returns an error if the document is an instruction to KUTTL.
func kuttlObject(document input.Node) error {
	group, kind := typeOf(document)
	// KUTTL began in the group of KUDO, which has real kinds too.
	if group == "kuttl.dev" || group == "kudo.dev" && strings.HasPrefix(kind, "Test") {
		return input.Errorf(document.Position(), "this is KUTTL's %s, which Chainsaw does not carry out", kind)
	}
	return nil
}

// kuttlSuite is a TestSuite that sets something up for its tests.
type kuttlSuite struct {
	input.Node
	// setUp is the key that does so.
	setUp input.Node
}

func kuttlSuitesIn(documents []input.Node) []kuttlSuite {
	var suites []kuttlSuite
	for _, document := range documents {
		if _, kind := typeOf(document); kind != "TestSuite" || kuttlObject(document) == nil {
			continue
		}
		for _, name := range []string{"commands", "manifestDirs", "crdDir"} {
			value := child(document, name)
			if text, _ := value.Text(); !value.IsNull() && text != "" || len(value.Items()) > 0 {
				key, _ := document.Key(name)
				suites = append(suites, kuttlSuite{Node: document, setUp: key})
				break
			}
		}
	}
	return suites
}

// kuttlSuitesAbove returns the suites that are configured in the parents of dir.
func kuttlSuitesAbove(dir string) []kuttlSuite {
	var suites []kuttlSuite
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		suites = append(suites, kuttlSuitesIn(documentsMentioning(filepath.Join(parent, KUTTLConfigFile), "TestSuite"))...)
	}
	return suites
}

// includes reports whether the suite has the test in dir. Its testDirs are relative
// to the folder that KUTTL is started in, which may be any parent of the file.
func (s kuttlSuite) includes(dir string) bool {
	home, testDirs := filepath.Dir(s.File), child(s.Node, "testDirs").Items()
	if len(testDirs) == 0 {
		return config.Within(dir, home)
	}
	return slices.ContainsFunc(testDirs, func(item input.Node) bool {
		name, _ := item.Text()
		for start := home; start != filepath.Dir(start); start = filepath.Dir(start) {
			if filepath.Join(start, name) == filepath.Dir(dir) {
				return true
			}
		}
		return filepath.Clean(name) == filepath.Dir(dir)
	})
}

// markKUTTLTests sets the KUTTL field of the numbered tests that need it, or warns where a refusal could be wrong.
func (d *discovery) markKUTTLTests() {
	suites := slices.Concat(d.kuttlSuites, kuttlSuitesAbove(d.root))
	used := foldersUsedBy(d.tests)
	for _, dir := range d.testless {
		// A KUTTL test may have only folders for steps, of which Chainsaw sees nothing.
		reason, found := errors.AsType[*input.Error](d.NeedsKUTTL(dir))
		if found && !d.isInTest(dir) && !d.hasOtherUse(reason.Position.File, used) {
			d.addStray(reason.Position, false, "%s; run it with `kubectl kuttl test` in a \"run\" suite", reason.Message)
		}
	}
	for i := range d.tests {
		test := &d.tests[i]
		if !test.numbered {
			continue
		}
		reason := d.NeedsKUTTL(test.Dir)
		if at, found := errors.AsType[*input.Error](reason); found && d.hasOtherUse(at.Position.File, used) {
			test.Warnings = append(test.Warnings, reason)
			continue
		}
		test.KUTTL = reason
		for _, suite := range suites {
			if test.KUTTL == nil && suite.includes(test.Dir) {
				d.skipSetUp(test, suite)
			}
		}
	}
}

// hasOtherUse reports whether a file that looks like KUTTL's belongs to a component, or to a test that is written out.
func (d *discovery) hasOtherUse(file string, usedFolders map[string]bool) bool {
	return usedFolders[filepath.Dir(file)] || slices.Contains(d.manifests, file)
}

// skipSetUp refuses a test whose suite has commands, since those can fail a run. If the user
// named a folder below the suite's file, the project's components may do the same work.
func (d *discovery) skipSetUp(test *Test, suite kuttlSuite) {
	name, _ := suite.setUp.Text()
	reason := input.Errorf(suite.setUp.Position(), "this KUTTL suite has %q, which Chainsaw skips", name)
	if name == "commands" && config.Within(suite.File, d.root) {
		test.KUTTL = reason
	} else {
		test.Warnings = append(test.Warnings, reason)
	}
}

// foldersUsedBy returns the folders of the files that written tests name.
func foldersUsedBy(tests []Test) map[string]bool {
	used := map[string]bool{}
	for _, test := range tests {
		for _, step := range test.Steps {
			for _, op := range slices.Concat(step.Try, step.Catch, step.Finally, step.Cleanup) {
				if !test.numbered && op.Source != nil && op.Source.File != "" {
					used[filepath.Dir(filepath.Join(test.Dir, string(op.Source.File)))] = true
				}
			}
		}
	}
	return used
}
