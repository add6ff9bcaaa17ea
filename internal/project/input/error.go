// Package input reads users' YAML and JSON with the position of every value, and
// reports mistakes in it with their file and line.
package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// Position is a place in a user's file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

// String returns file:line:column, without the parts that are unknown.
func (p Position) String() string {
	text := Display(p.File)
	for _, number := range []int{p.Line, p.Column} {
		if number == 0 {
			break
		}
		if text != "" {
			text += ":"
		}
		text += strconv.Itoa(number)
	}
	return text
}

// Display returns path relative to the working folder when it lies beneath it.
func Display(path string) string {
	working, err := os.Getwd()
	if err != nil || !filepath.IsAbs(path) {
		return path
	}
	if relative, err := filepath.Rel(working, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// Error is a mistake in the user's input. One anywhere in an error's chain
// means exit status 2.
type Error struct {
	Position Position
	Message  string
	// overLimit marks input that may be valid, but would take too much time or memory.
	overLimit bool
}

func (e *Error) Error() string {
	if at := e.Position.String(); at != "" {
		return at + ": " + e.Message
	}
	return e.Message
}

// Errorf returns an *Error at the given position.
func Errorf(at Position, format string, args ...any) error {
	return &Error{Position: at, Message: fmt.Errorf(format, args...).Error()}
}

// MaxMistakes is the number of mistakes after which a reader looks no further.
const MaxMistakes = 100

// TooManyMistakes returns the error that stands for the mistakes past MaxMistakes.
func TooManyMistakes(at Position) error {
	return Errorf(at, "there may be more mistakes from here on; fix those above first")
}

// mistakes collects the errors in the parts of one value.
type mistakes []error

// add notes the outcome for one part, and reports whether to go on to the next.
func (m *mistakes) add(part Node, err error) bool {
	*m = append(*m, Split(err)...)
	if len(*m) <= MaxMistakes {
		return true
	}
	at := part.Position()
	if next, isInput := errors.AsType[*Error]((*m)[MaxMistakes]); isInput {
		at = next.Position
	}
	*m = append((*m)[:MaxMistakes], TooManyMistakes(at))
	return false
}

// Split returns the errors that err joins, at any depth.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return []error{err}
	}
	var all []error
	for _, each := range joined.Unwrap() {
		all = append(all, Split(each)...)
	}
	return all
}
