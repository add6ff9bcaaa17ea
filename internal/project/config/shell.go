package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	posixShells   = []string{"sh", "ash", "bash", "dash", "ksh", "zsh"}
	commandOption = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
)

// shell splits the value of "shell" into a program and its options.
func (l *loader) shell(text string, at input.Position) []string {
	const example = `"bash -eo pipefail -c"`
	words, err := splitWords(text)
	switch {
	case err != nil:
		l.failf(at, `"shell" must be a program and its options, such as %s: %v`, example, err)
	case len(words) == 0:
		l.failf(at, `"shell" is empty; write one such as %s, or remove it to use sh -c`, example)
	case slices.Contains(posixShells, filepath.Base(words[0])) && !slices.ContainsFunc(words[1:], commandOption.MatchString):
		l.failf(at, `"shell" lacks -c, so %s would take the command for a file's name; write it as in %s`, words[0], example)
	}
	return words
}

// splitWords follows a shell's rules for quotes. It refuses variables and operators, since no shell reads this text.
func splitWords(text string) ([]string, error) {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return expand.Fields(&expand.Config{NoUnset: true}, words...)
}
