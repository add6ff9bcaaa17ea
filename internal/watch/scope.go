package watch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// scratch matches what editors keep beside a file that is open or being saved.
	scratch = regexp.MustCompile(`^(\..*\.(sw[a-px]|kate-swp)|\.#.*|#.*#|.*~|4913|.*___jb_\w+___|\.goutputstream-.*|\.DS_Store|\.nfs\w+|.*\.(tmp|bak|orig|crswap)|.*\.tmp\.[\w.]+)$`)
	// byproduct matches what tests and compilers are known to write.
	byproduct = regexp.MustCompile(`^(.*\.(log|out|test|pyc)|\.coverage.*|\.git|junit.*\.xml|chainsaw-report\.\w+)$`)
)

// Scope is what to watch. Its paths are absolute, and need not exist.
type Scope struct {
	// Roots are files, and folders that count without what is hidden, built or installed in them.
	Roots []string
	// Whole are folders in which every name counts, as in a root filesystem.
	Whole []string
	// Excluded are files and folders that never count.
	Excluded []string
	// Patterns are for filepath.Match, on a name or on the path from a root. What matches never counts.
	Patterns []string
}

// resolved spells the paths as events will.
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

func (s *Scope) tops() []string { return slices.Concat(s.Roots, s.Whole) }

// skips judges one entry of a folder that counts.
func (s *Scope) skips(path string, isDir bool) bool {
	name := filepath.Base(path)
	switch {
	case slices.Contains(s.Excluded, path) || s.matches(path) || scratch.MatchString(name):
		return true
	case slices.ContainsFunc(s.Whole, func(top string) bool { return within(path, top) }):
		return false
	case !isDir:
		return byproduct.MatchString(name)
	case name == "bin":
		return slices.Contains(s.Roots, filepath.Dir(path)) || holds(filepath.Dir(path), "go.mod")
	}
	return name[0] == '.' || name == "node_modules" || name == "__pycache__" || holds(path, "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
}

func (s *Scope) matches(path string) bool {
	for _, pattern := range s.Patterns {
		if matched, _ := filepath.Match(pattern, filepath.Base(path)); matched {
			return true
		}
		for _, top := range s.tops() {
			if matched, _ := filepath.Match(pattern, strings.TrimPrefix(path, top+"/")); matched {
				return true
			}
		}
	}
	return false
}

// concerns reports whether an event on a path may mean a change. A top's
// neighbours are heard too, since its own coming and going shows in its parent.
func (s *Scope) concerns(path string) bool {
	return slices.ContainsFunc(s.tops(), func(top string) bool {
		return within(top, path) || within(path, top) && !s.skips(path, false)
	})
}

func within(path, top string) bool {
	return path == top || strings.HasPrefix(path, strings.TrimSuffix(top, "/")+"/")
}

func holds(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}
