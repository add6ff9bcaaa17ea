package watch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// A larger file, such as an image's archive, is known by its size and time.
	largestRead = 16 << 20
	// coarsestClock is how long a filesystem may give two writes the same time.
	coarsestClock = 2 * time.Second
)

// snapshot has the files that count, by their paths.
type snapshot map[string]file

type file struct {
	info fs.FileInfo
	// sum is of the content, and of whether it may be executed.
	sum  [sha256.Size]byte
	read time.Time
}

// changesTo returns the sorted paths that were added, removed or given another content.
func (s snapshot) changesTo(later snapshot) []string {
	changed := map[string]bool{}
	for _, side := range []snapshot{s, later} {
		for path := range side {
			if s[path].sum != later[path].sum {
				changed[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

func (s snapshot) has(path string) bool { return s[path].info != nil }

// take makes one path as it is in another snapshot.
func (s snapshot) take(path string, from snapshot) {
	if s[path] = from[path]; !from.has(path) {
		delete(s, path)
	}
}

// survey is one pass over a scope. What cannot be read is left out.
type survey struct {
	*Scope
	earlier, found snapshot
	// enter is called before a folder is read, so that no change falls between the two.
	enter  func(dir string)
	walked map[string]bool
	// targets are the files that links lead to.
	targets []string
}

func (s *survey) run() {
	for _, top := range s.tops() {
		parent := filepath.Dir(top)
		for !holds(parent, ".") && parent != filepath.Dir(parent) {
			parent = filepath.Dir(parent)
		}
		s.enter(parent)
		if info, err := os.Stat(top); err == nil && info.IsDir() {
			s.walk(top)
		} else {
			s.add(top)
		}
	}
}

func (s *survey) walk(dir string) {
	if s.walked[dir] {
		return
	}
	s.walked[dir] = true
	s.enter(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case s.skips(path, entry.IsDir()):
		case entry.IsDir():
			s.walk(path)
		case entry.Type() == fs.ModeSymlink:
			// A link to a folder may lead anywhere, and Go does not follow one either.
			if target := resolve(path); s.add(path) {
				s.enter(filepath.Dir(target))
				s.targets = append(s.targets, target)
			}
		default:
			s.add(path)
		}
	}
}

// add reports whether the path is a file that could be read.
func (s *survey) add(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	known := s.earlier[path]
	if !known.isStill(info) {
		known = file{info: info, read: time.Now()}
		if known.sum, err = sumOf(path, info); err != nil {
			return false
		}
	}
	s.found[path] = known
	return true
}

func (f file) isStill(now fs.FileInfo) bool {
	return f.info != nil && os.SameFile(f.info, now) && f.info.Size() == now.Size() && f.info.Mode() == now.Mode() &&
		f.info.ModTime().Equal(now.ModTime()) && f.read.Sub(now.ModTime()) > coarsestClock
}

func sumOf(path string, info fs.FileInfo) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, info.Mode()&0o111)
	if info.Size() > largestRead {
		_, _ = fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		return [sha256.Size]byte(hash.Sum(nil)), nil
	}
	content, err := os.Open(path)
	if err != nil {
		return sum, err
	}
	defer func() { _ = content.Close() }()
	_, err = io.Copy(hash, content)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func endsIn(path, text string) bool {
	content, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	_, err = content.Seek(-int64(len(text)), io.SeekEnd)
	end, _ := io.ReadAll(io.LimitReader(content, int64(len(text))))
	return err == nil && string(end) == text
}
