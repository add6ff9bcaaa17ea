package recipe

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// stage is a Dockerfile's stage, as far as it has been read.
type stage struct {
	Image
	name string
	args map[string]string
	// mounted are the repository's folders that its RUN commands mount.
	mounted []File
}

// derive returns the stage that starts FROM this one.
func (s *stage) derive(name string) *stage {
	next := &stage{Image: s.Image, name: name, args: map[string]string{}}
	next.Programs, next.Files, next.Links = slices.Clone(s.Programs), slices.Clone(s.Files), slices.Clone(s.Links)
	next.Env, next.Omitted = maps.Clone(s.Env), slices.Clone(s.Omitted)
	return next
}

// variables are those that a command sees. ENV wins over ARG.
func (s *stage) variables() map[string]string {
	all := maps.Clone(s.args)
	maps.Copy(all, s.Env)
	return all
}

func environment(variables map[string]string) shell.EnvGetter {
	return shell.EnvsFromSlice(pairs(variables))
}

// inside returns an absolute path in the stage.
func (s *stage) inside(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", s.WorkingDir, name)
}

// sourceOf returns the repository's file or folder that was copied to a path in the stage, or nothing.
func (r *Reader) sourceOf(s *stage, name string) string {
	for _, file := range slices.Backward(slices.Concat(s.Files, s.mounted)) {
		rest, isBelow := strings.CutPrefix(name+"/", strings.TrimSuffix(file.Path, "/")+"/")
		if source := path.Join(file.Source, rest); isBelow && r.has(source) {
			return source
		}
	}
	return ""
}

// sourceTree returns where a stage has the repository's code, and which folder of the repository that is.
func (r *Reader) sourceTree(s *stage, context string) (inStage, folder string) {
	working := s.inside(".")
	for dir := working; ; dir = path.Dir(dir) {
		if goMod := r.sourceOf(s, path.Join(dir, "go.mod")); goMod != "" {
			return dir, path.Dir(goMod)
		}
		if dir == "/" {
			return working, cmp.Or(r.sourceOf(s, working), context)
		}
	}
}

// isFolderOf reports whether a copy to a path goes into it.
func (r *Reader) isFolderOf(s *stage, destination string) bool {
	name := s.inside(destination)
	isKnownFolder := slices.Contains([]string{"/", s.inside("."), "/bin", "/usr/bin", "/usr/local/bin", "/etc"}, name)
	return isKnownFolder || strings.HasSuffix(destination, "/") || path.Base(destination) == "." ||
		slices.ContainsFunc(s.Files, func(file File) bool { return file.Path == name && r.isFolder(file.Source) })
}
