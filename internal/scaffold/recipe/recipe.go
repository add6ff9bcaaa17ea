// Package recipe finds out how a repository builds, deploys and tests itself, from its
// Makefile, Dockerfiles, .ko.yaml, .goreleaser.yaml, scripts and workflows.
//
// It follows them as a dry run: every command is recorded, and only those that
// merely read, such as cat and git describe, are run.
package recipe

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
)

// unknown stands for the output of a command that was not run.
const unknown = "SEATRIAL_UNKNOWN"

// Reader reads one repository. Paths in its results are relative to that, with slashes.
type Reader struct {
	root string
	// answers holds the output of each $(shell …) so far.
	answers map[string]string
	// traces holds the commands of each recipe line so far. Many targets share their prerequisites.
	traces    map[string][]Command
	makefiles map[string]*makefile
}

// NewReader returns a reader for the repository in an absolute folder.
func NewReader(root string) *Reader {
	return &Reader{root: root, answers: map[string]string{}, traces: map[string][]Command{}, makefiles: map[string]*makefile{}}
}

// isKnown reports whether a text is free of the output of commands that were not run.
func isKnown(text string) bool { return !strings.Contains(text, unknown) }

// shown prepares a text for a message. A recipe may have a password in it.
func shown(text string) string { return secret.MaskCommand(strings.ReplaceAll(text, unknown, "…")) }

func (r *Reader) abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.root, name)
}

// resolve returns a name that a command in dir used, relative to the repository.
// A name outside the repository stays absolute.
func (r *Reader) resolve(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(r.abs(dir), name)
	}
	relative, err := filepath.Rel(r.root, name)
	if err != nil || !filepath.IsLocal(relative) {
		return name
	}
	return relative
}

// has reports whether a file or folder is in the repository.
func (r *Reader) has(name string) bool {
	_, err := os.Stat(r.abs(name))
	return err == nil && !path.IsAbs(name)
}

func (r *Reader) isFolder(name string) bool {
	info, err := os.Stat(r.abs(name))
	return err == nil && info.IsDir()
}

// Text returns nothing for a file that cannot be read.
func (r *Reader) Text(name string) string {
	if info, err := os.Stat(r.abs(name)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(r.abs(name))
	return string(input.AsUTF8(data))
}

// firstOf returns the first of some files that exists, or nothing.
func (r *Reader) firstOf(names ...string) string {
	for _, name := range names {
		if r.has(name) {
			return name
		}
	}
	return ""
}
