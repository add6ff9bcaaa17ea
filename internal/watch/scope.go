package watch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
)

var (
	// editorFile matches what editors keep beside a file that is open or being saved.
	editorFile = regexp.MustCompile(`^(` + strings.Join([]string{
		`\..*\.(sw[a-px]|kate-swp)`, `4913`, // Vim and Kate
		`\.#.*`, `#.*#`, `.*~`, // Emacs, and the backups of others
		`.*___jb_\w+___`,                               // JetBrains
		`\.goutputstream-.*`, `\.DS_Store`, `\.nfs\w+`, // GNOME, macOS and NFS
		`.*\.(tmp|bak|orig|crswap)`, `.*\.tmp\.[\w.]+`,
	}, "|") + `)$`)
	// toolOutput matches what tests and compilers are known to write.
	toolOutput = regexp.MustCompile(`^(.*\.(log|out|test|pyc)|\.coverage.*|\.git|junit.*\.xml|chainsaw-report\.\w+)$`)
)

// Scope is what to watch. Its paths are absolute, and need not exist.
type Scope struct {
	// Roots are files and folders to watch. Hidden folders, build output and installed packages in them are skipped.
	Roots []string
	// Whole are folders in which those are not skipped, such as an image's root filesystem.
	Whole []string
	// Excluded are files and folders that are never watched.
	Excluded []string
	// Patterns are for filepath.Match, on a name or on the path from a root. What matches is not watched.
	Patterns []string
}

// resolved follows the links in the paths, since events carry real paths.
func (s Scope) resolved() *Scope {
	for _, paths := range []*[]string{&s.Roots, &s.Whole, &s.Excluded} {
		var all []string
		for _, path := range *paths {
			all = append(all, resolve(path))
		}
		*paths = slices.Compact(slices.Sorted(slices.Values(all)))
	}
	return &s
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func (s *Scope) allRoots() []string { return slices.Concat(s.Roots, s.Whole) }

// skips reports whether to ignore an entry of a watched folder.
func (s *Scope) skips(path string, isDir bool) bool {
	name := filepath.Base(path)
	switch {
	case slices.Contains(s.Excluded, path) || s.matches(path) || editorFile.MatchString(name):
		return true
	case slices.ContainsFunc(s.Whole, func(root string) bool { return config.Within(path, root) }):
		return false
	case !isDir:
		return toolOutput.MatchString(name)
	case name == "bin":
		return slices.Contains(s.Roots, filepath.Dir(path)) || hasEntry(filepath.Dir(path), "go.mod")
	}
	if name[0] == '.' || name == "node_modules" || name == "__pycache__" {
		return true
	}
	return hasEntry(path, "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
}

func (s *Scope) matches(path string) bool {
	for _, pattern := range s.Patterns {
		if matched, _ := filepath.Match(pattern, filepath.Base(path)); matched {
			return true
		}
		for _, root := range s.allRoots() {
			if matched, _ := filepath.Match(pattern, strings.TrimPrefix(path, root+"/")); matched {
				return true
			}
		}
	}
	return false
}

// concerns reports whether an event on a path may mean a change. A root's parent is
// watched too, to see the root come and go, so there are events for its siblings.
func (s *Scope) concerns(path string) bool {
	return slices.ContainsFunc(s.allRoots(), func(root string) bool {
		return config.Within(root, path) || config.Within(path, root) && !s.skips(path, false)
	})
}

func hasEntry(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}
