package scaffold

import (
	"cmp"
	"fmt"
	"go/build"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

var (
	// staticBase has no more than the base of every go image.
	staticBase = regexp.MustCompile(`^(scratch)?$|distroless/(static|base)|chainguard/static`)
	// rootBase is known to start its containers as root.
	rootBase = regexp.MustCompile(`(^|/)(scratch|alpine|busybox|debian|ubuntu|golang|ubi[\w-]*)(:|@|$)|distroless/\w[\w-]*(:latest)?(@|$)`)
	// knownUser is a number, or a name that every go image has.
	knownUser   = regexp.MustCompile(`^(\d+|root|nonroot|nobody)(:(\d+|root|nonroot|nobody))?$`)
	defaultUser = regexp.MustCompile(`^(65532|nonroot)(:(65532|nonroot))?$`)
	launchers   = []string{"sh", "bash", "tini", "dumb-init"}
)

// image is an item of "images". It has Go, or else Base, or else Dockerfile.
type image struct {
	Name string
	// Origin says where the entry comes from.
	Origin string

	Go, Path      string
	LDFlags, Tags []string
	BuildEnv      map[string]string

	Base string
	// OmittedBase is the base that a go image does without.
	OmittedBase      string
	Files            []imageFile
	Links            []recipe.Link
	Command, Cmd     []string
	User, WorkingDir string
	Env              map[string]string

	Dockerfile, Context, Target string
	BuildArgs                   map[string]string

	// omitted has a sentence for each part of the recipe that the entry does not carry over.
	omitted []string
}

type imageFile struct {
	Path    string
	Sources []string
}

// translate turns a recipe into an entry of "images", if possible one that needs no builder.
// The recipe may be empty, and so may the containers.
func (r *repository) translate(built recipe.Image, containers []container) (image, bool) {
	withBuilder := func(why string) (image, bool) {
		entry := image{Dockerfile: built.Dockerfile, Context: built.Context, Target: built.Stage, BuildArgs: built.BuildArgs, Origin: why}
		return entry, built.Dockerfile != ""
	}
	started := startedPrograms(built, containers)
	if len(built.Programs) == 0 && isBaseAndFiles(built) {
		return baseImage(built), true
	}
	if len(started) > 1 {
		return withBuilder("its containers run several programs")
	}
	if len(started) == 1 && (slices.Contains(launchers, path.Base(started[0])) || path.Ext(started[0]) == ".sh") {
		return withBuilder("it starts with " + path.Base(started[0]))
	}
	program, origin := r.programIn(built, started, containers)
	if program.Package == "" {
		return withBuilder("no Go program was found that it runs")
	}
	if found, _ := build.ImportDir(r.abs(program.Package), 0); len(found.CgoFiles) > 0 {
		return withBuilder("its program needs cgo")
	}
	return r.goImage(built, program, origin), true
}

// startedPrograms returns the paths that the containers start, with links followed.
func startedPrograms(built recipe.Image, containers []container) []string {
	if len(containers) == 0 {
		containers = []container{{}}
	}
	var started []string
	for _, c := range containers {
		started = append(started, startedProgram(built, c))
	}
	return distinct(started...)
}

// startedProgram returns nothing if the container runs the base's entrypoint, which is not known.
func startedProgram(built recipe.Image, c container) string {
	if len(c.Command) == 0 && len(built.Entrypoint) == 0 && len(built.Cmd) == 0 {
		return ""
	}
	words := c.Command
	if len(words) == 0 {
		words = slices.Concat(built.Entrypoint, c.Args, built.Cmd)
	}
	if strings.HasPrefix(words[0], "-") {
		return ""
	}
	name := container{Command: words, WorkingDir: cmp.Or(c.WorkingDir, built.WorkingDir)}.path()
	for _, program := range built.Programs {
		isOnPath := path.Base(path.Dir(program.Path)) == "bin"
		if isOnPath && path.Base(program.Path) == words[0] {
			name = program.Path
		}
	}
	for _, link := range built.Links {
		if link.Path != name {
			continue
		}
		name = link.Target
		if !path.IsAbs(name) {
			name = path.Join(path.Dir(link.Path), name)
		}
	}
	return name
}

// programIn returns the program that is started, at the path that it is started by, and how that is known.
func (r *repository) programIn(built recipe.Image, started []string, containers []container) (recipe.Program, string) {
	wanted := ""
	if len(started) > 0 {
		wanted = started[0]
	}
	i := slices.IndexFunc(built.Programs, func(p recipe.Program) bool { return p.Path == wanted })
	if i < 0 {
		i = slices.IndexFunc(built.Programs, func(p recipe.Program) bool { return path.Base(p.Path) == path.Base(wanted) })
	}
	if i < 0 && len(built.Programs) == 1 {
		i = 0
	}
	if i >= 0 {
		program := built.Programs[i]
		program.Path = cmp.Or(wanted, program.Path)
		return program, "as in " + strings.Join(distinct(built.From, program.From, built.Target), " and ")
	}
	if len(containers) == 0 {
		return recipe.Program{}, ""
	}
	guess := slices.MaxFunc(containers, func(a, b container) int { return cmp.Compare(a.path(), b.path()) })
	program := recipe.Program{Path: wanted, GoBuild: recipe.GoBuild{Package: r.programOf(guess)}}
	for _, known := range r.builds.Programs {
		if known.Package == program.Package {
			return recipe.Program{Path: wanted, GoBuild: known}, "by its name, with the flags of " + known.From
		}
	}
	return program, "by its name alone: no recipe says how it is built"
}

func distinct(texts ...string) []string {
	var kept []string
	for _, text := range texts {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// packagePath is a folder as the go command takes it.
func packagePath(folder string) string { return strings.TrimSuffix("./"+folder, "/.") }

func (r *repository) goImage(built recipe.Image, program recipe.Program, origin string) image {
	entry := contents(built)
	entry.Origin, entry.Go, entry.Path = origin, packagePath(program.Package), program.Path
	entry.LDFlags, entry.BuildEnv = program.LDFlags, program.Env
	if len(program.Tags) > 0 {
		entry.Tags = program.Tags
	}
	entry.omitted = slices.Concat(built.Omitted, program.Omitted)
	if program.Cgo {
		entry.omitted = append(entry.omitted, "its recipe turns cgo on, and seatrial builds without it")
	}
	for _, other := range built.Programs {
		if other.Package != program.Package {
			entry.omitted = append(entry.omitted, fmt.Sprintf("it also holds %s, built from %s", other.Path, packagePath(other.Package)))
		}
	}
	// An image that is built in one stage also holds the source, which the program does not need.
	entry.Files = slices.DeleteFunc(entry.Files, func(file imageFile) bool {
		return strings.Contains(built.Base, "golang") || r.has(path.Join(file.Sources[0], "go.mod"))
	})
	if !staticBase.MatchString(built.Base) && isImageName(built.Base) {
		entry.OmittedBase = built.Base
		const advice = `if the program runs tools from there, uncomment "base"`
		entry.omitted = append(entry.omitted, "its base "+recipe.Repository(built.Base)+"; "+advice)
	}
	switch {
	case entry.User == "" && rootBase.MatchString(built.Base):
		entry.User = "0"
	case defaultUser.MatchString(entry.User):
		entry.User = ""
	case entry.User != "" && !knownUser.MatchString(entry.User):
		entry.omitted = append(entry.omitted, "its user "+entry.User+", who does not exist without the base")
		entry.User = ""
	}
	if len(entry.Command) == 1 && path.Base(entry.Command[0]) == path.Base(entry.Path) {
		entry.Command = nil
	}
	// With only a CMD, a pod's args replace the program too.
	if len(built.Entrypoint) == 0 && len(built.Cmd) > 0 {
		entry.Command = []string{}
	}
	return entry
}

// isBaseAndFiles reports whether a Dockerfile does no more than add the repository's files to an image that runs them.
func isBaseAndFiles(built recipe.Image) bool {
	return isImageName(built.Base) && !staticBase.MatchString(built.Base) && len(built.Files) > 0 &&
		!built.HasRun && !built.NeedsBaseWorkingDir && len(built.Omitted) == 0
}

func baseImage(built recipe.Image) image {
	entry := contents(built)
	entry.Base, entry.Origin = built.Base, "as in "+built.From
	return entry
}

// contents returns what a recipe adds to its base, beside the programs.
func contents(built recipe.Image) image {
	entry := image{Links: built.Links, Command: built.Entrypoint, Cmd: built.Cmd, User: built.User, Env: maps.Clone(built.Env)}
	if built.WorkingDir != "/" {
		entry.WorkingDir = built.WorkingDir
	}
	for _, file := range built.Files {
		i := slices.IndexFunc(entry.Files, func(other imageFile) bool { return other.Path == file.Path })
		if i < 0 {
			entry.Files = append(entry.Files, imageFile{Path: file.Path, Sources: []string{file.Source}})
		} else {
			entry.Files[i].Sources = append(entry.Files[i].Sources, file.Source)
		}
	}
	return entry
}

// HasCommand tells an empty command from none.
func (i image) HasCommand() bool { return i.Command != nil }
