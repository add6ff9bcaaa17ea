package shim

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Many Makefiles install a kind of their own and call it by its path, so the PATH does not reach
// them. An assignment in MAKEFLAGS does, since make takes it for one on its command line.

// kindVariable holds the path of the shim, which may have characters that mean something to make.
const kindVariable = "SEATRIAL_KIND"

var (
	// makefiles are the patterns for a folder's Makefile, and for the files that it is likely to include.
	makefiles = []string{"GNUmakefile", "Makefile", "makefile", "Makefile[.-]*", "*.mk", "*/*.mk", "*/*/*.mk"}

	assignmentLine = regexp.MustCompile(`(?m)^(?:export +)?(\w+)[ \t]*(?:\?|::?)?=[ \t]*([^#\n]*)`)
	kindProgram    = regexp.MustCompile(`(^|/)kind([-_](v[\d.]+|\$[({]\w*VER\w*[)}]))?\)?"?$`)
	engineVariable = regexp.MustCompile(`CONTAINER|DOCKER|BUILDER|ENGINE|RUNTIME|OCI_`)
	engines        = []string{"podman", "nerdctl", "finch"}
)

// assignment is a line of a Makefile that sets a variable.
type assignment struct {
	name, value string
	// spelledOut is the value with the word kind in place of each variable that holds just that, as KIND_BIN may.
	spelledOut string
}

func (a assignment) namesKind() bool {
	return kindProgram.MatchString(a.spelledOut) || strings.HasPrefix(a.value, "$(shell ") && strings.Contains(a.value, "kind")
}

// readAssignments returns the first assignment to each variable in the folders' Makefiles.
func readAssignments(dirs ...string) []assignment {
	var assignments []assignment
	seen := map[string]bool{}
	for _, text := range readMakefiles(slices.Compact(dirs)) {
		for _, match := range assignmentLine.FindAllStringSubmatch(text, -1) {
			if !seen[match[1]] {
				seen[match[1]] = true
				assignments = append(assignments, assignment{name: match[1], value: strings.TrimSpace(match[2])})
			}
		}
	}
	var references []string
	for _, a := range assignments {
		if a.value == "kind" {
			references = append(references, "$("+a.name+")", a.value, "${"+a.name+"}", a.value)
		}
	}
	spellOut := strings.NewReplacer(references...)
	for i, a := range assignments {
		assignments[i].spelledOut = spellOut.Replace(a.value)
	}
	return assignments
}

func readMakefiles(dirs []string) []string {
	var texts []string
	for _, dir := range dirs {
		for _, pattern := range makefiles {
			names, _ := fs.Glob(os.DirFS(dir), pattern)
			for _, name := range names {
				// To read a pipe would never end.
				if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() {
					continue
				}
				text, _ := os.ReadFile(filepath.Join(dir, name))
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}

// kindOverrides point the variables that hold the path of a kind at the shim. Each keeps its own value in the names of
// targets, and in the recipe that installs kind, which would otherwise replace the shim or fail to.
func kindOverrides(assignments []assignment) []string {
	var overrides []string
	for _, a := range assignments {
		if !holdsProgram(a.name) || !strings.Contains(a.value, "/") || !kindProgram.MatchString(a.spelledOut) {
			continue
		}
		installers := "kind install-kind kind-install get-kind download-kind ensure-kind install-tools tools %/kind " + a.value
		value := fmt.Sprintf("$(if $(filter-out %s,$@),$(value %s),%s)", installers, kindVariable, a.value)
		overrides = append(overrides, override(a.name, value))
	}
	return overrides
}

// holdsProgram tells KIND and KIND_BIN from KIND_PKG and KIND_DIR, whose values may end alike.
func holdsProgram(name string) bool {
	return slices.Contains([]string{"KIND", "KIND_BIN", "KIND_BINARY", "KIND_CMD", "KIND_CLI", "KIND_EXE", "LOCAL_KIND"}, name)
}

// engineOverrides choose docker where a Makefile's default is another engine.
func engineOverrides(assignments []assignment) []string {
	var overrides []string
	for _, a := range assignments {
		if engineVariable.MatchString(a.name) && slices.Contains(engines, a.value) {
			overrides = append(overrides, override(a.name, "docker"))
		}
	}
	return overrides
}

// override writes an assignment as MAKEFLAGS holds it. make expands that once, and splits it at blanks.
func override(name, value string) string {
	return name + "=" + strings.NewReplacer("$", "$$", `\`, `\\`, " ", `\ `, "\t", "\\\t").Replace(value)
}
