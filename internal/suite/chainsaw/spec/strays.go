package spec

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	// maxStraySize keeps the search for stray tests from reading large bundles of manifests.
	maxStraySize = 1 << 20
	// maxLinkedEntries bounds the search behind a link, which may lead to a whole disk.
	maxLinkedEntries = 10_000
)

// StrayError is the warning about a file that looks like a test, and that a suite does not load.
type StrayError struct {
	// File is the path of the test, through any links.
	File string
	// BehindLink is set if a link to a folder, and not the file's name, keeps it from being found.
	BehindLink bool
	err        error
}

func (e *StrayError) Error() string { return e.err.Error() }
func (e *StrayError) Unwrap() error { return e.err }

func (d *discovery) addStray(at input.Position, behindLink bool, format string, args ...any) {
	d.strays = append(d.strays, &StrayError{File: at.File, BehindLink: behindLink, err: input.Errorf(at, format, args...)})
}

// inspect looks at an entry that is neither a folder nor a test file.
func (d *discovery) inspect(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		d.inspectLink(path)
		return
	}
	name := filepath.Base(path)
	if slices.Contains(Defaults().TestFiles(), name) && d.TestFile != Defaults().TestFile {
		return // The user has chosen other files.
	}
	_, isNearMiss := input.Nearest(name, append(d.TestFiles(), d.TestFile))
	isNearMiss = isNearMiss && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "~") // not an editor's copy
	if !isNearMiss && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
		return
	}
	documents := documentsMentioning(path, group+"/", "TestSuite")
	d.kuttlSuites = append(d.kuttlSuites, kuttlSuitesIn(documents)...)
	const problem = "this test does not run, since its file is not named %s"
	if i := slices.IndexFunc(documents, isTest); i >= 0 {
		d.addStray(documents[i].Position(), false, problem, d.TestFiles()[0])
	} else if isNearMiss && documents == nil && mentions(path, group+"/") {
		d.addStray(input.Position{File: path, Line: 1}, false, problem, d.TestFiles()[0])
	}
}

// inspectLink looks for a test behind a link to a folder.
func (d *discovery) inspectLink(link string) {
	target := config.RealPath(link)
	if root := config.RealPath(d.root); config.Within(target, root) || config.Within(root, target) {
		return
	}
	entries := 0
	_ = fs.WalkDir(os.DirFS(link), ".", func(path string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxLinkedEntries {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // What cannot be read has no test to warn of.
		}
		parts := numberedFile.FindStringSubmatch(entry.Name())
		isNumberedTest := parts != nil && verbOfFile(parts[2]).Checks() && !d.isInTest(link)
		if !isNumberedTest && !slices.Contains(d.TestFiles(), entry.Name()) {
			return nil
		}
		const problem = `this test does not run, since %s is a link, which Chainsaw does not follow; add the link's folder to "tests"`
		d.addStray(input.Position{File: filepath.Join(link, path), Line: 1}, true, problem, input.Display(link))
		return fs.SkipAll
	})
}

// isInTest reports whether path lies in the folder of a test that is written out, and so may be one of its files.
func (d *discovery) isInTest(path string) bool {
	return slices.ContainsFunc(d.tests, func(test Test) bool { return !test.numbered && config.Within(path, test.Dir) })
}

// warnOfStrays leaves out the files that were loaded after all, through a link with the right name.
func (d *discovery) warnOfStrays() {
	if len(d.strays) == 0 {
		return
	}
	loaded := map[string]bool{}
	for _, test := range d.tests {
		file, _ := filepath.EvalSymlinks(test.At.File)
		loaded[file] = true
	}
	for _, stray := range d.strays {
		if file, _ := filepath.EvalSymlinks(stray.File); !loaded[file] {
			d.warn(stray)
		}
	}
}

// startsTest reports whether a file of this name makes its folder a test.
func (c Configuration) startsTest(name string) bool {
	return slices.Contains(c.TestFiles(), name) || numberedFile.MatchString(name)
}

// documentsMentioning parses a file only if it has one of the words. It returns nothing for a file that cannot be read.
func documentsMentioning(file string, words ...string) []input.Node {
	if !mentions(file, words...) {
		return nil
	}
	documents, _ := input.Reader{Warn: func(error) {}}.ReadYAML(file)
	return documents
}

func mentions(file string, words ...string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxStraySize {
		return false
	}
	data, _ := os.ReadFile(file)
	data = input.AsUTF8(data)
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(data, []byte(word)) })
}

func typeOf(document input.Node) (group, kind string) {
	apiVersion, _ := child(document, "apiVersion").Text()
	group, _, _ = strings.Cut(apiVersion, "/")
	kind, _ = child(document, "kind").Text()
	return group, kind
}

func isTest(document input.Node) bool {
	documentGroup, kind := typeOf(document)
	return documentGroup == group && kind == "Test"
}
