package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
)

// loader collects everything that is wrong with one file.
type loader struct {
	dir  string
	errs []error
}

func (l *loader) fail(err error) { l.errs = append(l.errs, input.Split(err)...) }

func (l *loader) failf(at input.Position, format string, args ...any) {
	l.fail(input.Errorf(at, format, args...))
}

// err returns the errors in the order of their lines.
func (l *loader) err() error {
	line := func(err error) int {
		if bad, ok := errors.AsType[*input.Error](err); ok {
			return bad.Position.Line
		}
		return 0
	}
	slices.SortStableFunc(l.errs, func(a, b error) int { return cmp.Compare(line(a), line(b)) })
	if len(l.errs) <= input.MaxMistakes {
		return errors.Join(l.errs...)
	}
	var at input.Position
	if next, ok := errors.AsType[*input.Error](l.errs[input.MaxMistakes]); ok {
		at = next.Position
	}
	return errors.Join(append(l.errs[:input.MaxMistakes], input.TooManyMistakes(at))...)
}

// decode reports whether node has only known keys, of the right types.
func (l *loader) decode(node input.Node, subject string, into any) bool {
	err := node.DecodeAs(subject, into)
	l.fail(err)
	return err == nil
}

// oneOf returns the only one of keys that node has, or "" after an error.
func (l *loader) oneOf(node input.Node, subject string, keys ...string) string {
	present := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, found := node.Get(key)
		return !found
	})
	if len(present) == 0 {
		l.failf(node.Position(), "%s needs one of %s", subject, strings.Join(keys, ", "))
		return ""
	}
	if len(present) > 1 {
		second, _ := node.Key(present[1])
		l.failf(second.Position(), "%s has both %q and %q; keep one", subject, present[0], present[1])
		return ""
	}
	value, _ := node.Get(present[0])
	if isBlank(value) {
		key, _ := node.Key(present[0])
		l.failf(key.Position(), "%q is empty", present[0])
		return ""
	}
	return present[0]
}

func isBlank(value input.Node) bool {
	if text, isText := value.Text(); isText {
		return strings.TrimSpace(text) == ""
	}
	return value.IsNull() || value.IsList() && len(value.Items()) == 0
}

// onlyWith rejects keys that have no meaning without another.
func (l *loader) onlyWith(node input.Node, needed string, keys ...string) {
	for _, name := range keys {
		if key, found := node.Key(name); found {
			l.failf(key.Position(), "%q goes only with %q; remove it", name, needed)
		}
	}
}

// unique remembers where each name was first used.
type unique map[string]input.Position

func (l *loader) checkUnique(names unique, kind, name string, at input.Position) {
	if first, taken := names[name]; taken {
		l.failf(at, "%s %q is already defined on line %d; rename or remove one", kind, name, first.Line)
		return
	}
	names[name] = at
}

// text is a string of the file, and its position.
type text struct {
	value string
	at    input.Position
}

// optionalText reads a value that may be absent, as it is written.
func (l *loader) optionalText(node input.Node, subject string) string {
	value, _ := node.Text()
	if node.IsList() || node.IsMapping() {
		l.fail(node.Mismatch(subject, "text"))
	}
	return value
}

// texts reads a list of texts, or a single one.
func (l *loader) texts(node input.Node, subject string) []text {
	items := node.Items()
	if _, single := node.Text(); single {
		items = []input.Node{node}
	} else if !node.IsList() && !node.IsNull() {
		l.fail(node.Mismatch(subject, "a list"))
	}
	var texts []text
	for _, item := range items {
		if value, _ := item.Text(); strings.TrimSpace(value) != "" {
			texts = append(texts, text{value, item.Position()})
		} else {
			l.fail(item.Mismatch("an item of "+subject, "text"))
		}
	}
	return texts
}

func (l *loader) commands(node input.Node, subject string) []Command {
	var commands []Command
	for _, item := range l.texts(node, subject) {
		commands = append(commands, Command{Script: item.value, At: item.at})
	}
	return commands
}

// variables reads names and values from a mapping, or from a list of NAME=value.
func (l *loader) variables(node input.Node, subject string) map[string]string {
	env := map[string]string{}
	if node.IsList() {
		for _, item := range l.texts(node, subject) {
			name, value, found := strings.Cut(item.value, "=")
			if !found || name == "" {
				l.failf(item.at, "an item of %s must be NAME=value", subject)
			}
			env[name] = value
		}
		return env
	}
	if !node.IsMapping() && !node.IsNull() {
		l.fail(node.Mismatch(subject, "a mapping from names to values"))
	}
	for key, value := range node.All() {
		name, _ := key.Text()
		text, isText := value.Text()
		if name == "" || strings.ContainsAny(name, "=\x00") {
			l.failf(key.Position(), "%q cannot be the name of a variable", name)
		} else if !isText && !value.IsNull() {
			l.fail(value.Mismatch(strconv.Quote(name), "text"))
		}
		env[name] = text
	}
	return env
}

func (l *loader) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.dir, path)
}

// optionalPath keeps an empty path empty, and knows ~/ as the user's home.
func (l *loader) optionalPath(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if path == "" {
		return ""
	}
	return l.absolute(path)
}

// valueAt returns the position of a key's value, or else of its mapping.
func valueAt(node input.Node, key string) input.Position {
	if value, found := node.Get(key); found {
		return value.Position()
	}
	return node.Position()
}
