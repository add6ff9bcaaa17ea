package command

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/command/gosource"
)

var (
	// goLocation starts a test's message, and compilerLocation an error of the compiler or of vet.
	goLocation       = regexp.MustCompile(`(?m)^\s*([\w.-]+\.go):(\d+): `)
	compilerLocation = regexp.MustCompile(`(?m)^(?:vet: )?(\S+\.go):(\d+):\d+: `)
	// testFrameLocation is a frame of a stack trace that is in a test file.
	testFrameLocation = regexp.MustCompile(`(?m)^\s+(\S.*_test\.go):(\d+)(?: \+0x\w+)?$`)
)

// places finds the files that Go's tools name. Its methods return a file
// and line as shown to the user, or zeros if there is no such file.
type places struct {
	dir      string
	packages gosource.Packages
}

// ofFailure returns the place of a panic, of a test's last message, or of the first error in a build.
func (p places) ofFailure(importPath, output string) (string, int) {
	if start := goPanic.FindStringIndex(output); start != nil {
		if file, line := p.inStack(output[start[0]:]); file != "" {
			return file, line
		}
	}
	if logged := goLocation.FindAllStringSubmatch(output, -1); len(logged) > 0 {
		last := logged[len(logged)-1]
		return p.inPackage(importPath, last[1], last[2])
	}
	if first := compilerLocation.FindStringSubmatch(output); first != nil {
		if file, line := existingLocation(p.dir, first[1], first[2]); file != "" {
			return file, line
		}
		return p.inPackage(importPath, filepath.Base(first[1]), first[2])
	}
	return "", 0
}

// inStack returns the innermost frame that is in a test file.
func (p places) inStack(stack string) (string, int) {
	for _, frame := range testFrameLocation.FindAllStringSubmatch(stack, -1) {
		if file, line := p.ofSource(frame[1], frame[2]); file != "" {
			return file, line
		}
	}
	return "", 0
}

// ofSource takes a path as the runtime has it: absolute, or beneath an import path after -trimpath.
func (p places) ofSource(file, line string) (string, int) {
	if filepath.IsAbs(file) {
		return existingLocation(p.dir, file, line)
	}
	return p.inPackage(path.Dir(file), path.Base(file), line)
}

// inPackage takes a file's name without its folder, as `go test` prints it.
func (p places) inPackage(importPath, name, line string) (string, int) {
	if found, ok := p.packages.Lookup(importPath); ok {
		return existingLocation(found.Dir, name, line)
	}
	folders := strings.Split(importPath, "/")
	for i := range len(folders) + 1 {
		if file, number := existingLocation(filepath.Join(p.dir, filepath.Join(folders[i:]...)), name, line); file != "" {
			return file, number
		}
	}
	return "", 0
}

// ofTest returns the place of a Go test's function.
func (p places) ofTest(test caseKey) (string, int) {
	found, _ := p.packages.Lookup(test.class)
	file, line := found.Locate(test.name)
	return input.Display(file), line
}

// packageOf returns the import path of the first package that has a test, if any does. A test binary does not print it.
func (p places) packageOf(test string) string {
	parent, _, _ := strings.Cut(test, "/")
	for _, candidate := range p.packages {
		if candidate.Declares(parent) {
			return candidate.ImportPath
		}
	}
	return ""
}

// existingLocation returns a file and line as shown to the user, or zeros if there is no such file.
func existingLocation(dir, file, line string) (string, int) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return "", 0
	}
	number, _ := strconv.Atoi(line)
	return input.Display(file), max(number, 0)
}
