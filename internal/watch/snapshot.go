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
	// A larger file, such as an image's archive, is compared by its size and time alone.
	maxHashedSize = 16 << 20
	// timestampGranularity is how long a filesystem may give two writes the same time.
	timestampGranularity = 2 * time.Second
)

// snapshot has the watched files, by their paths.
type snapshot map[string]file

type file struct {
	info fs.FileInfo
	// sum is of the content, and of whether it may be executed.
	sum  [sha256.Size]byte
	read time.Time
}

// touchedIn reports whether a later scan found the same content with another time.
func (f file) touchedIn(later file) bool {
	return f.info != nil && f.sum == later.sum && !f.info.ModTime().Equal(later.info.ModTime())
}

// grewIn reports whether a later scan found the same file larger.
func (f file) grewIn(later file) bool {
	return f.info != nil && later.info != nil && os.SameFile(f.info, later.info) && later.info.Size() > f.info.Size()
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

// copyFrom makes one path as it is in another snapshot.
func (s snapshot) copyFrom(other snapshot, path string) {
	if other.has(path) {
		s[path] = other[path]
	} else {
		delete(s, path)
	}
}

// scan is one pass over a scope. What cannot be read is left out.
type scan struct {
	*Scope
	earlier, found snapshot
	// enter is called before a folder is read, so that no change falls between the two.
	enter  func(dir string)
	walked map[string]bool
	// keep, if set, chooses among the files.
	keep func(path string) bool
	// targets are the files that links lead to.
	targets []string
}

func (s *scan) run() {
	for _, root := range s.allRoots() {
		parent := filepath.Dir(root)
		for !hasEntry(parent, ".") && parent != filepath.Dir(parent) {
			parent = filepath.Dir(parent)
		}
		s.enter(parent)
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			s.walk(root)
		} else {
			s.add(root)
		}
	}
}

func (s *scan) walk(dir string) {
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
			if s.add(path) {
				target := resolve(path)
				s.enter(filepath.Dir(target))
				s.targets = append(s.targets, target)
			}
		default:
			s.add(path)
		}
	}
}

// add reports whether the path is a file that could be read.
func (s *scan) add(path string) bool {
	if s.keep != nil && !s.keep(path) {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	known := s.earlier[path]
	if !known.isUnchanged(info) {
		known = file{info: info, read: time.Now()}
		known.sum, err = sumOf(path, info)
		if err != nil {
			return false
		}
	}
	s.found[path] = known
	return true
}

// isUnchanged reports whether the file's metadata proves that it need not be read again.
func (f file) isUnchanged(now fs.FileInfo) bool {
	return f.info != nil && os.SameFile(f.info, now) && f.info.Size() == now.Size() && f.info.Mode() == now.Mode() &&
		f.info.ModTime().Equal(now.ModTime()) && f.read.Sub(now.ModTime()) > timestampGranularity
}

func sumOf(path string, info fs.FileInfo) ([sha256.Size]byte, error) {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, info.Mode()&0o111)
	if info.Size() > maxHashedSize {
		_, _ = fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		return [sha256.Size]byte(hash.Sum(nil)), nil
	}
	content, err := os.Open(path)
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	defer func() { _ = content.Close() }()
	_, err = io.Copy(hash, content)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func endsWith(path, text string) bool {
	content, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	if _, err := content.Seek(-int64(len(text)), io.SeekEnd); err != nil {
		return false
	}
	end, _ := io.ReadAll(io.LimitReader(content, int64(len(text))))
	return string(end) == text
}
