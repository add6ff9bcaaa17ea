package scaffold

import (
	"go/build"
	"path"
	"slices"
)

// watchesFile marks Operator SDK's Helm and Ansible types.
const watchesFile = "watches.yaml"

// programs returns the folders of the main packages that build without cgo.
func (r *repository) programs() []string {
	// Such an operator needs the charts or roles that its Dockerfile copies.
	if r.has(watchesFile) {
		return nil
	}
	var dirs []string
	linux := build.Default
	linux.GOOS, linux.CgoEnabled = "linux", true
	visit := func(dir string) bool {
		// Another module holds a tool or a client.
		if dir != "." && r.has("go.mod") && r.has(path.Join(dir, "go.mod")) {
			return false
		}
		if found, _ := linux.ImportDir(r.abs(dir), 0); found.Name == "main" && len(found.CgoFiles) == 0 {
			dirs = append(dirs, dir)
		}
		return true
	}
	visit(".")
	r.walk("cmd", 2, visit)
	return dirs
}

func (r *repository) canBuild() bool { return len(r.builds.Images) > 0 || len(r.programs()) > 0 }

// programOf guesses which main package a container runs, where no recipe says. It may return nothing.
func (r *repository) programOf(c container) string {
	programs := r.programs()
	command := path.Base(c.path())
	isController := func(dir string) bool {
		return slices.Contains([]string{"manager", "operator", "controller", "controller-manager"}, path.Base(dir))
	}
	// A program with the project's own name is as likely to be its command line client.
	isProject := slices.Contains(r.names, path.Base(c.repository()))
	for _, fits := range []func(dir string) bool{
		func(dir string) bool { return dir != "." && path.Base(dir) == command },
		func(dir string) bool { return isProject && isController(dir) },
		func(dir string) bool { return r.isNamedAfter(c, dir) },
		func(dir string) bool { return dir == "cmd" },
		isController,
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
