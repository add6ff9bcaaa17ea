package host

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/seatrial/seatrial/internal/watch"
)

// sources is the state of what a command is made from.
type sources struct {
	code string
	// program is when the command's program was built, if that was from the project's Go code. Otherwise it is zero.
	program time.Time
}

func (r *Runner) readSources() sources {
	current := sources{code: watch.CodeFingerprint(r.Sources)}
	path := r.Args[0]
	if !strings.Contains(path, "/") {
		return current
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if info, err := os.Stat(path); err == nil && isBuiltFrom(path, r.Sources.Roots) {
		current.program = info.ModTime()
	}
	return current
}

// isBuiltFrom tells a program of the modules in some folders from a tool that builds one, such as a reloader.
func isBuiltFrom(program string, dirs []string) bool {
	build, err := buildinfo.ReadFile(program)
	if err != nil {
		return false
	}
	// `go build main.go` records no module.
	return build.Path == "command-line-arguments" || slices.ContainsFunc(dirs, func(dir string) bool {
		goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		return err == nil && modfile.ModulePath(goMod) == build.Main.Path
	})
}

// lagsBehind reports whether the code has changed since an earlier state, and the program has not.
func (s sources) lagsBehind(earlier sources) bool {
	return !s.program.IsZero() && s.program.Equal(earlier.program) && s.code != earlier.code
}
