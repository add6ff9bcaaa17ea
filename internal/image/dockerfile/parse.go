package dockerfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/seatrial/seatrial/internal/project/input"
)

// source is a parsed Dockerfile.
type source struct {
	name    string
	written []instructions.Stage
	// globalArgs are the ARG instructions before the first FROM.
	globalArgs []instructions.ArgCommand
	lexer      *shell.Lex
}

// standardFrontend matches Docker's own, in any version and from any mirror.
var standardFrontend = regexp.MustCompile(`(^|/)docker/dockerfile(-upstream)?([:@]|$)`)

func parse(name string, text []byte) (*source, error) {
	s := &source{name: name}
	if frontend, _, location, found := parser.DetectSyntax(text); found && !standardFrontend.MatchString(frontend) {
		return nil, located(s.position(location), unsupported("the frontend "+frontend))
	}
	parsed, err := parser.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, s.parseError(err)
	}
	s.lexer = shell.NewLex(parsed.EscapeToken)
	if s.written, s.globalArgs, err = instructions.Parse(parsed.AST, linter.New(&linter.Config{})); err != nil {
		return nil, s.parseError(err)
	}
	if len(s.written) == 0 {
		return nil, input.Errorf(s.position(nil), "there is no FROM instruction")
	}
	return s, nil
}

// parseTrigger parses what a base image's ONBUILD instruction left.
func parseTrigger(trigger string) (instructions.Command, error) {
	parsed, err := parser.Parse(strings.NewReader(trigger))
	if err != nil {
		return nil, err
	}
	if len(parsed.AST.Children) != 1 {
		return nil, errors.New("it is not one instruction")
	}
	return instructions.ParseCommand(parsed.AST.Children[0])
}

func (s *source) position(location []parser.Range) input.Position {
	at := input.Position{File: s.name}
	if len(location) > 0 {
		at.Line = location[0].Start.Line
	}
	return at
}

func (s *source) parseError(err error) error {
	withLocation, found := errors.AsType[*parser.LocationError](err)
	if !found || len(withLocation.Locations) == 0 {
		return input.Errorf(s.position(nil), "%v", err)
	}
	return input.Errorf(s.position(withLocation.Locations[0]), "%v", withLocation)
}

// mistakef returns a mistake in the instruction at hand, which located gives its position.
func mistakef(format string, args ...any) error {
	return input.Errorf(input.Position{}, format, args...)
}

func unsupported(what string) error {
	return mistakef("seatrial's builder does not support %s; build this image with docker or podman", what)
}

// placedError is a failure that has its position, and is no mistake in the input.
type placedError struct{ error }

func (e placedError) Unwrap() error { return e.error }

// located gives an error a position, unless it has one from an earlier stage.
func located(at input.Position, err error) error {
	mistake, isMistake := errors.AsType[*input.Error](err)
	switch {
	case err == nil, isMistake && mistake.Position.File != "", errors.As(err, new(placedError)):
		return err
	case isMistake:
		return input.Errorf(at, "%v", err)
	}
	return placedError{fmt.Errorf("%s: %w", at, err)}
}

const maxSummary = 100

var loginOrQuery = regexp.MustCompile(`(://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?`)

// summary returns an instruction as one short line. A URL's login and query may be secrets.
func summary(instruction any) string {
	text := []rune(loginOrQuery.ReplaceAllString(strings.Join(strings.Fields(fmt.Sprint(instruction)), " "), "$1$2"))
	if len(text) > maxSummary {
		return string(text[:maxSummary]) + "…"
	}
	return string(text)
}
