package watch

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// Fingerprint returns a text that changes with the names and contents of those files in a scope that are kept.
func Fingerprint(scope Scope, keep func(path string) bool) string {
	s := scan{Scope: scope.resolved(), found: snapshot{}, walked: map[string]bool{}, enter: func(string) {}, keep: keep}
	s.run()
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(s.found)) {
		_, _ = fmt.Fprintf(hash, "%q %x\n", path, s.found[path].sum)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
