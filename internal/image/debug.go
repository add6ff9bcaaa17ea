package image

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
)

// stripFlag matches the linker's flags that leave out what a debugger needs.
var stripFlag = regexp.MustCompile(`(^|\s)-[sw](=true)?\b`)

// BuildForDebugger compiles a Go image's program for this machine, and returns its path. The user's own modules
// are not optimised. Their dependencies are unless all is set, since they would take minutes to compile again.
func (s *Store) BuildForDebugger(ctx context.Context, projectDir string, spec config.Image, all bool) (string, error) {
	binary := filepath.Join(s.dir, "go", keyOf("%q %q", projectDir, spec.Go)+"-debug")
	dir, target := locatePackage(projectDir, spec.Go)
	command := goCommand{dir, spec, native.Architecture}
	// The flags given here win over those in GOFLAGS. One without a pattern is for the main package.
	flags := []string{"-trimpath=false", "-ldflags=" + stripFlag.ReplaceAllString(spec.LDFlags, ""), "-o", binary, "-gcflags=-N -l"}
	modules, err := command.run(ctx, "list", []string{"-m"})
	if all || err != nil || !filepath.IsAbs(spec.Go) {
		flags = append(flags, "-gcflags=all=-N -l")
	}
	for module := range strings.FieldsSeq(modules) {
		flags = append(flags, "-gcflags="+module+"/...=-N -l")
	}
	_, err = command.run(ctx, "build", flags, target)
	return binary, err
}
