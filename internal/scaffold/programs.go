package scaffold

import (
	"go/build"
	"path"
	"regexp"
	"slices"
	"strings"
)

// watchesFile marks Operator SDK's Helm and Ansible types.
const watchesFile = "watches.yaml"

var goBuild = regexp.MustCompile(`\bgo build\s([^\n;&|]*)`)

// programs returns the folders of the main packages that build without cgo.
func (r *repository) programs() (dirs []string) {
	// Such an operator needs the charts or roles that its Dockerfile copies.
	if r.has(watchesFile) {
		return nil
	}
	linux := build.Default
	linux.GOOS, linux.CgoEnabled = "linux", true
	visit := func(dir string) bool {
		if found, _ := linux.ImportDir(r.abs(dir), 0); found.Name == "main" && len(found.CgoFiles) == 0 {
			dirs = append(dirs, dir)
		}
		return true
	}
	visit(".")
	r.walk("cmd", 2, visit)
	return dirs
}

func (r *repository) dockerfile() string {
	for _, name := range []string{"Dockerfile", "Containerfile", "build/Dockerfile", "docker/Dockerfile"} {
		if r.has(name) {
			return name
		}
	}
	return ""
}

func (r *repository) canBuild() bool { return r.dockerfile() != "" || len(r.programs()) > 0 }

// builtByDockerfile returns the programs that the Dockerfile builds, and the names that it gives them.
func (r *repository) builtByDockerfile(programs []string) (dirs, names []string) {
	text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", `"`, "", "-o=", "-o ").Replace(r.text(r.dockerfile()))
	for _, command := range goBuild.FindAllStringSubmatch(text, -1) {
		words, name := strings.Fields(command[1]), ""
		if i := slices.Index(words, "-o"); i >= 0 && i+1 < len(words) {
			name, words = path.Base(words[i+1]), slices.Delete(words, i, i+2)
		}
		if len(words) == 0 {
			continue
		}
		dir := path.Clean(words[len(words)-1])
		if path.Ext(dir) == ".go" {
			dir = path.Dir(dir)
		}
		if slices.Contains(programs, dir) {
			dirs, names = append(dirs, dir), append(names, name)
		}
	}
	return dirs, names
}

// programOf returns the main package that a container most likely runs, or nothing.
func (r *repository) programOf(c container) string {
	programs := r.programs()
	built, names := r.builtByDockerfile(programs)
	command := path.Base(c.path())
	if i := slices.Index(names, command); i >= 0 {
		return built[i]
	}
	for _, fits := range []func(dir string) bool{
		func(dir string) bool { return dir != "." && path.Base(dir) == command },
		func(dir string) bool { return r.isNamedAfter(c, dir) },
		func(dir string) bool { return len(built) == 1 && built[0] == dir },
		func(dir string) bool { return dir == "cmd" },
		func(dir string) bool {
			return slices.Contains([]string{"manager", "operator", "controller", "controller-manager"}, path.Base(dir))
		},
		func(dir string) bool { return dir == "." || len(programs) == 1 },
	} {
		if i := slices.IndexFunc(programs, fits); i >= 0 {
			return programs[i]
		}
	}
	return ""
}

// isNamedAfter reports whether the image is called as the program is, with or without the project's name.
func (r *repository) isNamedAfter(c container, program string) bool {
	image, name := path.Base(c.repository()), path.Base(program)
	return image == name || slices.ContainsFunc(r.names, func(project string) bool { return image == project+"-"+name })
}
