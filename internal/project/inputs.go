package project

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"k8s.io/utils/dump"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/watch"
)

// InstallInputs returns a fingerprint of all that the components and users are made from, apart from the
// images. It is empty if it takes an install to tell whether they are as they should be.
func (p *Project) InstallInputs() string {
	scope, isComplete := watch.ComponentScope(p.Components)
	isOpaque := func(c config.Component) bool { return c.Run != "" || len(c.Wait) > 0 }
	self, err := os.Executable()
	if !isComplete || slices.ContainsFunc(p.Components, isOpaque) || err != nil {
		return ""
	}
	// Another seatrial may render the same files differently.
	scope.Whole = append(scope.Whole, self)
	return hashOf(p.Components, p.Users, p.Cluster, p.Stubs, p.Variables, watch.Fingerprint(scope, nil))
}

func hashOf(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(dump.ForHash(values))))
}

// fingerprintInputs returns one of a command and the files that it names. It is empty if it names none that exist.
func (p *Project) fingerprintInputs(command config.Command) string {
	patterns, err := patternmatcher.New(command.Inputs)
	if err != nil {
		return "" // The loader has refused it.
	}
	var scope watch.Scope
	for _, pattern := range command.Inputs {
		if !strings.HasPrefix(pattern, "!") {
			scope.Roots = append(scope.Roots, filepath.Join(p.Dir, literalPrefix(pattern)))
		}
	}
	hasFiles, dir := false, config.RealPath(p.Dir)
	files := watch.Fingerprint(scope, func(path string) bool {
		relative, _ := filepath.Rel(dir, path) // Both are absolute.
		// A root that is a link may lead elsewhere.
		matches, _ := patterns.MatchesOrParentMatches(relative)
		matches = matches || !filepath.IsLocal(relative)
		if matches && !hasFiles {
			_, err := os.Stat(path)
			hasFiles = err == nil
		}
		return matches
	})
	if !hasFiles {
		return ""
	}
	return hashOf(command.Script, command.Inputs, p.Variables, files)
}

// literalPrefix returns the folders before a pattern's first wildcard.
func literalPrefix(pattern string) string {
	if wildcard := strings.IndexAny(pattern, `*?[\`); wildcard >= 0 {
		return filepath.Dir(pattern[:wildcard] + "x")
	}
	return pattern
}
