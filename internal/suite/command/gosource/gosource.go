// Package gosource finds a project's Go test files, without the go command.
package gosource

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// Package is a folder with test files.
type Package struct {
	ImportPath, Dir string
	// Files are the absolute paths of the test files.
	Files []string
}

// Packages are the packages of a project that have tests.
type Packages []Package

// Find returns the packages of the module that holds dir, and of the modules beneath it.
func Find(dir string) Packages {
	root, err := filepath.EvalSymlinks(moduleRoot(dir))
	if err != nil {
		return nil
	}
	var packages Packages
	importPaths := map[string]string{}
	indexes := map[string]int{}
	// What cannot be read here, the go command cannot read either.
	_ = filepath.WalkDir(root, func(file string, entry fs.DirEntry, _ error) error {
		folder := filepath.Dir(file)
		switch {
		case entry == nil:
		case entry.IsDir() && file != root && isIgnored(entry.Name()):
			return filepath.SkipDir
		case entry.IsDir():
			importPaths[file] = importPath(file, importPaths[folder])
		case strings.HasSuffix(file, "_test.go") && !isIgnored(entry.Name()) && importPaths[folder] != "":
			if _, known := indexes[folder]; !known {
				indexes[folder] = len(packages)
				packages = append(packages, Package{ImportPath: importPaths[folder], Dir: folder})
			}
			found := &packages[indexes[folder]]
			found.Files = append(found.Files, file)
		}
		return nil
	})
	return packages
}

// moduleRoot returns dir itself if it is in no module.
func moduleRoot(dir string) string {
	for folder := dir; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return dir
}

// isIgnored covers what the pattern ./... leaves out, and a module cache, whose folders are named PATH@VERSION.
func isIgnored(name string) bool {
	return name[0] == '.' || name[0] == '_' || name == "vendor" || name == "testdata" || name == "node_modules" ||
		strings.Contains(name, "@")
}

func importPath(dir, parent string) string {
	if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
		return modfile.ModulePath(text)
	}
	if parent == "" {
		return ""
	}
	return path.Join(parent, filepath.Base(dir))
}

// Lookup finds a package by its import path.
func (all Packages) Lookup(importPath string) (Package, bool) {
	for _, p := range all {
		if p.ImportPath == importPath {
			return p, true
		}
	}
	return Package{}, false
}

// Declares reports whether the package has a test function with this name.
func (p Package) Declares(test string) bool {
	file, _ := p.Locate(test)
	return file != ""
}

// Locate returns where a test function is declared, or zeros.
func (p Package) Locate(test string) (file string, line int) {
	for _, file := range p.Files {
		text, _ := os.ReadFile(file) // An unreadable file declares nothing.
		if before, _, found := strings.Cut(string(text), "\nfunc "+test+"("); found {
			return file, strings.Count(before, "\n") + 2
		}
	}
	return "", 0
}
