package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/suite/command/gosource"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Overlay has the go command compile copies of test files that have an agent. It only replaces
// files, since `go fmt` and `go generate` fail on one that exists only in an overlay.
type Overlay struct {
	// Variables make the go command use the overlay.
	Variables map[string]string
	// originals has the text that each copy was made from.
	originals map[string][]byte
}

// GoOptions say where and for what an overlay is made.
type GoOptions struct {
	// Dir and Env are the command's, and Scratch is an empty folder.
	Dir, Scratch string
	Env          []string
	Packages     gosource.Packages
	// AllTests reports Go's own tests too, and not only Ginkgo's specs.
	AllTests bool
}

// NewOverlay returns an empty overlay if there is no test to report, no go command, or an overlay of the user's own.
func NewOverlay(ctx context.Context, options GoOptions) (Overlay, error) {
	overlay := Overlay{originals: map[string][]byte{}}
	copies := map[string]string{}
	for _, p := range options.Packages {
		if err := overlay.addPackage(p, options, copies); err != nil {
			return Overlay{}, err
		}
	}
	if len(copies) == 0 {
		return Overlay{}, nil
	}
	settings, found := readGoSettings(ctx, options)
	if !found || strings.Contains(settings.GOFLAGS, "-overlay") || isWithin(options.Dir, settings.GOMODCACHE) {
		return Overlay{}, nil
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{copies})
	if err != nil {
		return Overlay{}, err
	}
	path := filepath.Join(options.Scratch, "overlay.json")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return Overlay{}, err
	}
	overlay.Variables, err = settings.withFlag("-overlay="+path, options)
	return overlay, err
}

func (o *Overlay) addPackage(p gosource.Package, options GoOptions, copies map[string]string) error {
	files := readTestFiles(p, options.AllTests)
	// The file that starts the suite is built whenever a spec is. If it does not import Ginkgo itself, any that does will do.
	hasStarter := slices.ContainsFunc(files, func(f testFile) bool { return f.usesGinkgo && len(f.tests) > 0 })
	for _, file := range files {
		add := additions{
			Class:  p.ImportPath,
			Ginkgo: file.usesGinkgo && (len(file.tests) > 0 || !hasStarter),
			Tests:  options.AllTests && len(file.tests) > 0,
		}
		if !add.Ginkgo && !add.Tests {
			continue
		}
		text, err := file.instrument(add)
		if err != nil {
			return err
		}
		path := filepath.Join(options.Scratch, fmt.Sprint(len(o.originals)), filepath.Base(file.path))
		if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
		o.originals[file.path] = file.text
		copies[file.path] = path
		copies[asSeenFrom(options.Dir, file.path)] = path
	}
	return nil
}

// readTestFiles leaves out files that the compiler will refuse, and those that the command may generate again.
func readTestFiles(p gosource.Package, allTests bool) []testFile {
	var files []testFile
	for _, path := range p.Files {
		text, err := os.ReadFile(path)
		if err != nil || !allTests && !bytes.Contains(text, []byte(ginkgoPath)) {
			continue
		}
		if file, err := parseTestFile(path, text); err == nil && !ast.IsGenerated(file.tree) {
			files = append(files, file)
		}
	}
	return files
}

// asSeenFrom spells a real path as the go command does when a symbolic link leads to its working folder.
func asSeenFrom(dir, path string) string {
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return path
	}
	relative, err := filepath.Rel(target, path)
	if err != nil {
		return path
	}
	return filepath.Join(dir, relative)
}

func isWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Outdated returns the files whose code has changed since they were copied. Formatting does not count.
func (o Overlay) Outdated() []string {
	var paths []string
	for path, before := range o.originals {
		after, err := os.ReadFile(path)
		if err == nil && !bytes.Equal(before, after) && !bytes.Equal(formatted(before), formatted(after)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func formatted(text []byte) []byte {
	if result, err := format.Source(text); err == nil {
		return result
	}
	return text
}

// goSettings is part of what `go env` prints.
type goSettings struct{ GOENV, GOFLAGS, GOMODCACHE string }

func readGoSettings(ctx context.Context, options GoOptions) (settings goSettings, found bool) {
	var output bytes.Buffer
	// These settings are the same for every toolchain, so none has to be downloaded.
	cmd := process.Command(append(slices.Clip(options.Env), "GOTOOLCHAIN=local"), "go", "env", "-json", "GOENV", "GOFLAGS", "GOMODCACHE")
	cmd.Dir, cmd.Stdout = options.Dir, &output
	if err := process.Run(ctx, cmd); err != nil {
		return goSettings{}, false
	}
	err := json.Unmarshal(output.Bytes(), &settings)
	return settings, err == nil
}

// withFlag returns the variables that add a flag to GOFLAGS. If that variable is not set, it stays so, and the flag goes
// into a copy of Go's configuration file: a Makefile treats its own GOFLAGS differently once the environment has one.
func (s goSettings) withFlag(flag string, options GoOptions) (map[string]string, error) {
	if strings.ContainsAny(flag, " \t") {
		flag = `"` + flag + `"`
	}
	flags := strings.TrimSpace(s.GOFLAGS + " " + flag)
	if own, _ := process.Lookup(options.Env, "GOFLAGS"); own != "" {
		return map[string]string{"GOFLAGS": flags}, nil
	}
	text, _ := os.ReadFile(s.GOENV) // Most users have no such file.
	path := filepath.Join(options.Scratch, "go.env")
	return map[string]string{"GOENV": path}, os.WriteFile(path, fmt.Appendf(text, "\nGOFLAGS=%s\n", flags), 0o600)
}
