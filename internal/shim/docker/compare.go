package docker

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

var (
	// staticTags only say how to do without cgo, as every recipe does.
	staticTags = []string{"netgo", "osusergo", "static_build", "timetzdata"}
	// nonroot is the user of a go image that names none.
	nonroot = regexp.MustCompile(`^(65532|nonroot)?(:(65532|nonroot))?$`)
)

// compilerDifference says how the Dockerfile would compile the recipe's package into another program.
func compilerDifference(spec config.Image, program recipe.Program) string {
	if program.Instrumented {
		return "the Dockerfile compiles with -race, -cover or their like"
	}
	if theirs, ours := tagsThatMatter(program.Tags), tagsThatMatter(spec.Tags); theirs != ours {
		return "the Dockerfile's build tags are [" + theirs + "], and the recipe's are [" + ours + "]"
	}
	for _, name := range slices.Sorted(maps.Keys(program.Env)) {
		if spec.Env[name] != program.Env[name] {
			return "the Dockerfile compiles with " + name + "=" + program.Env[name]
		}
	}
	return ""
}

func tagsThatMatter(tags []string) string {
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return slices.Contains(staticTags, tag) })
	slices.Sort(tags)
	return strings.Join(slices.Compact(tags), ",")
}

// contentsDifference says what the Dockerfile's image would have that the recipe's lacks.
func (r reading) contentsDifference(spec config.Image, program recipe.Program) string {
	theirs, ours := r.asked.Image, spec.Contents
	ourPath := path.Clean(cmp.Or(spec.Path, "/"+strings.TrimSuffix(filepath.Base(spec.Go), ".go")))
	switch {
	case program.Cgo && spec.Env["CGO_ENABLED"] != "1":
		return "the Dockerfile compiles with cgo"
	case len(theirs.Omitted) > 0:
		return theirs.Omitted[0]
	case slices.ContainsFunc(theirs.Programs, func(other recipe.Program) bool { return other.Package != program.Package }):
		return "the Dockerfile's image holds other programs too"
	case program.Path != ourPath:
		return "the Dockerfile puts the program at " + program.Path + `, and the recipe's "path" is ` + ourPath
	case !startsAlike(theirs, ours, ourPath):
		return "the Dockerfile's image starts with another command"
	case theirs.User != "" && theirs.User != ours.User && (!nonroot.MatchString(theirs.User) || !nonroot.MatchString(ours.User)):
		return "the Dockerfile's user is " + theirs.User
	case theirs.WorkingDir != "" && theirs.WorkingDir != cmp.Or(ours.WorkingDir, "/"):
		return "the Dockerfile's working folder is " + theirs.WorkingDir
	}
	return r.missingPart(ours)
}

func startsAlike(theirs recipe.Image, ours config.Contents, program string) bool {
	want := slices.Concat(theirs.Entrypoint, theirs.Cmd)
	if len(want) == 0 {
		return true // Its pods name the program.
	}
	command := ours.Command
	if command == nil {
		command = []string{program}
	}
	got := slices.Concat(command, ours.Cmd)
	return len(got) > 0 && path.Base(got[0]) == path.Base(want[0]) && slices.Equal(got[1:], want[1:])
}

func (r reading) missingPart(ours config.Contents) string {
	for _, name := range slices.Sorted(maps.Keys(r.asked.Env)) {
		if ours.Env[name] != r.asked.Env[name] {
			return "the Dockerfile sets the variable " + name
		}
	}
	for _, link := range r.asked.Links {
		if !slices.ContainsFunc(ours.Links, func(own config.ImageLink) bool { return own.Path == link.Path && own.Target == link.Target }) {
			return "the Dockerfile makes the link " + link.Path
		}
	}
	for _, file := range r.asked.Files {
		// An image that is built in one stage also holds the source, which the program does not need.
		_, err := os.Stat(filepath.Join(r.build.Context, file.Source, "go.mod"))
		isSource := err == nil || strings.Contains(r.asked.Base, "golang")
		if !isSource && !slices.ContainsFunc(ours.Files, func(own config.ImageFile) bool { return r.isSameCopy(own, file) }) {
			return "the Dockerfile copies " + file.Source + " to " + file.Path
		}
	}
	return ""
}

func (r reading) isSameCopy(ours config.ImageFile, theirs recipe.File) bool {
	ourSource, err := os.Stat(ours.Source.Name)
	if err != nil {
		return false
	}
	theirSource, err := os.Stat(filepath.Join(r.build.Context, theirs.Source))
	if err != nil || !os.SameFile(ourSource, theirSource) {
		return false
	}
	if ours.Into && !ourSource.IsDir() {
		return path.Join(ours.Path, ourSource.Name()) == theirs.Path
	}
	return ours.Path == theirs.Path
}
