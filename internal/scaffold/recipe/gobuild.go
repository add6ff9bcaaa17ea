package recipe

import (
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

var (
	goFlagsWithValue = []string{
		"C", "o", "p", "asmflags", "buildmode", "compiler", "covermode", "coverpkg", "gcflags", "gccgoflags", "installsuffix",
		"ldflags", "mod", "modfile", "overlay", "pgo", "pkgdir", "tags", "toolexec",
	}
	// The go command splits -ldflags at spaces, and honours quotes only at the start of a word.
	linkerWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

// GoBuild is how one Go program is built.
type GoBuild struct {
	// Package is the folder of its main package.
	Package string
	// LDFlags are the linker's flags that change what the program does.
	LDFlags []string
	Tags    []string
	Env     map[string]string
	Cgo     bool
	// Instrumented says that it is built with -race, -cover or their like.
	Instrumented bool
	// From names where it is written down.
	From string
	// Omitted has a sentence for each part that is not carried over.
	Omitted []string

	// output is the file that it writes.
	output string
}

// goBuilds returns the programs that some commands build for this machine's pods.
func (r *Reader) goBuilds(commands []Command, from string) []GoBuild {
	var builds []GoBuild
	for _, c := range commands {
		if c.Program != "go" || !isForThisPlatform(c.Env["GOOS"], c.Env["GOARCH"]) {
			continue
		}
		parsed := parseArguments(slices.Concat(strings.Fields(c.Env["GOFLAGS"]), c.Args), goFlagsWithValue...)
		if parsed.word(0) != "build" && parsed.word(0) != "install" {
			continue
		}
		dir := r.resolve(c.Dir, parsed.last("C"))
		packages := r.mainPackages(dir, parsed.words[1:], splitTags(parsed.last("tags")))
		for _, main := range packages {
			built := newGoBuild(main, parsed.last("ldflags"), parsed.last("tags"), c.Env, from)
			built.Instrumented = parsed.has("race", "msan", "asan", "cover", "covermode", "coverpkg", "overlay")
			output := parsed.last("o")
			switch {
			case parsed.word(0) == "install":
				output = path.Join("/go/bin", r.programName(main, parsed))
			case output == "" || strings.HasSuffix(output, "/") || len(packages) > 1:
				output = path.Join(output, r.programName(main, parsed))
			}
			built.output = r.resolve(dir, output)
			builds = append(builds, built)
		}
	}
	return builds
}

func isForThisPlatform(system, architecture string) bool {
	isLinux := system == "" || system == "linux" || system == runtime.GOOS
	// A recipe that names amd64 alone also tells how to build for other machines.
	return isLinux && (architecture == "" || architecture == runtime.GOARCH || architecture == "amd64")
}

func newGoBuild(main, ldflags, tags string, env map[string]string, from string) GoBuild {
	built := GoBuild{Package: main, Tags: splitTags(tags), From: from, Cgo: env["CGO_ENABLED"] == "1"}
	built.setLinkerFlags(ldflags)
	for _, name := range []string{"GOEXPERIMENT", "GOFIPS140"} {
		if value := env[name]; value != "" && value != "off" && isKnown(value) {
			if built.Env == nil {
				built.Env = map[string]string{}
			}
			built.Env[name] = value
		}
	}
	return built
}

func splitTags(tags string) []string {
	return slices.DeleteFunc(strings.Fields(strings.ReplaceAll(tags, ",", " ")), func(tag string) bool { return !isKnown(tag) })
}

// setLinkerFlags keeps -X and -checklinkname. The others only strip the program or choose its linker.
func (b *GoBuild) setLinkerFlags(ldflags string) {
	words := linkerWord.FindAllString(ldflags, -1)
	for i, word := range words {
		if len(word) > 1 && strings.ContainsAny(word[:1], `'"`) && word[len(word)-1] == word[0] {
			words[i] = word[1 : len(word)-1]
		}
	}
	for _, f := range parseArguments(words, "X", "extldflags", "linkmode").flags {
		name, value, _ := strings.Cut(f.value, "=")
		switch {
		case f.name == "checklinkname":
			b.LDFlags = append(b.LDFlags, "-checklinkname="+f.value)
		// With no value, the default in the source is the better one.
		case f.name != "X" || value == "":
		case !isKnown(f.value):
			b.Omitted = append(b.Omitted, "the linker's value for "+shown(name)+" cannot be worked out without a real build")
		case strings.ContainsAny(value, " \t") && strings.Contains(value, "'"):
			b.LDFlags = append(b.LDFlags, `-X "`+f.value+`"`)
		case strings.ContainsAny(value, " \t"):
			b.LDFlags = append(b.LDFlags, "-X '"+f.value+"'")
		default:
			b.LDFlags = append(b.LDFlags, "-X "+f.value)
		}
	}
}

// mainPackages returns the folders of the programs that the arguments of a go command in dir name.
func (r *Reader) mainPackages(dir string, patterns, tags []string) []string {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	var packages []string
	add := func(folder string) {
		if !slices.Contains(packages, folder) && r.isMain(folder, tags) {
			packages = append(packages, folder)
		}
	}
	for _, pattern := range patterns {
		pattern, isTree := strings.CutSuffix(pattern, "/...")
		folder := r.packageFolder(dir, pattern)
		if !isTree || !r.has(folder) {
			add(folder)
			continue
		}
		_ = filepath.WalkDir(r.abs(folder), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			if base := entry.Name(); name != r.abs(folder) && (base == "vendor" || base == "testdata" || strings.HasPrefix(base, ".")) {
				return fs.SkipDir
			}
			add(r.resolve(".", name))
			return nil
		})
	}
	return packages
}

// packageFolder takes a relative folder, a file or an import path.
func (r *Reader) packageFolder(dir, pattern string) string {
	if path.Ext(pattern) == ".go" {
		return r.resolve(dir, path.Dir(pattern))
	}
	root, module := r.moduleOf(dir)
	if rest, isInModule := strings.CutPrefix(pattern+"/", module+"/"); isInModule && module != "" {
		return path.Join(root, rest)
	}
	return r.resolve(dir, pattern)
}

// moduleOf returns the folder and the path of the module that a folder is in.
func (r *Reader) moduleOf(dir string) (root, module string) {
	root = dir
	for root != "." && root != "/" && !r.has(path.Join(root, "go.mod")) {
		root = path.Dir(root)
	}
	return root, modfile.ModulePath([]byte(r.Text(path.Join(root, "go.mod"))))
}

func (r *Reader) isMain(folder string, tags []string) bool {
	linux := build.Default
	linux.GOOS, linux.CgoEnabled, linux.BuildTags = "linux", true, tags
	found, _ := linux.ImportDir(r.abs(folder), 0)
	return r.has(folder) && found.Name == "main"
}

// programName is the name that the go command gives a program.
func (r *Reader) programName(main string, parsed arguments) string {
	if file, isFile := strings.CutSuffix(parsed.word(1), ".go"); isFile {
		return path.Base(file)
	}
	if root, module := r.moduleOf(main); root == main {
		return path.Base(majorVersion.ReplaceAllString(module, ""))
	}
	return path.Base(main)
}
