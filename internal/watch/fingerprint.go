package watch

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	programFile = regexp.MustCompile(`\.(go|mod|py|rs|java|kt|js|ts|rb|sh)$`)
	// notCode are names of files and folders that the operator is not made from.
	notCode = []string{"*_test.go", "test_*.py", "conftest.py", "test", "tests", "testdata", "vendor"}
)

// Fingerprint returns a text that changes with the paths and contents of those files in a scope that are kept.
func Fingerprint(scope Scope, keep func(path string) bool) string {
	return fingerprint(scope, keep, filepath.Clean)
}

// CodeFingerprint is Fingerprint for the source code in a scope, without tests. It is the same wherever that is checked out.
func CodeFingerprint(scope Scope) string {
	scope.Patterns = slices.Concat(scope.Patterns, notCode)
	return fingerprint(scope, programFile.MatchString, filepath.Base)
}

func fingerprint(scope Scope, keep func(path string) bool, nameOf func(path string) string) string {
	s := scan{Scope: scope.resolved(), found: snapshot{}, walked: map[string]bool{}, enter: func(string) {}, keep: keep}
	s.run()
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(s.found)) {
		_, _ = fmt.Fprintf(hash, "%q %x\n", nameOf(path), s.found[path].sum)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
