package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// Makefiles keep tools under names such as kustomize-v5.4.3.
	versionSuffix = regexp.MustCompile(`([-_.]v?\d[\w.+-]*|@.*)$`)
	majorVersion  = regexp.MustCompile(`/v\d+(@.*)?$`)
	assignment    = regexp.MustCompile(`^[\w.-]+[:+?]?=`)
)

// Command is one that a recipe would run.
type Command struct {
	// Program is the tool's plain name, also where it is run by `go run` or from a versioned file.
	Program string
	// Path is the first word, as it is written.
	Path string
	Args []string
	// Env holds the exported variables, and Inline those of them that are set for this command alone.
	Env    map[string]string
	Inline []string
	Dir    string
}

func newCommand(words []string, env map[string]string, dir string) Command {
	for len(words) > 1 && slices.Contains([]string{"env", "time", "sudo", "nice"}, path.Base(words[0])) {
		words = words[1:]
		for len(words) > 1 && assignment.MatchString(words[0]) {
			name, value, _ := strings.Cut(words[0], "=")
			env[name] = value
			words = words[1:]
		}
	}
	c := Command{Program: toolName(words[0]), Path: words[0], Args: words[1:], Env: env, Dir: dir}
	// This wrapper only sets the variables for building across platforms.
	if c.Program == "xx-go" {
		c.Program = "go"
	}
	if c.Program == "go" && len(c.Args) > 1 && (c.Args[0] == "run" || c.Args[0] == "tool") {
		c.unwrapGoTool()
	}
	return c
}

// unwrapGoTool reads `go run example.com/tool@v1 ARGS` and `go tool tool ARGS` as `tool ARGS`.
func (c *Command) unwrapGoTool() {
	for i := 1; i < len(c.Args); i++ {
		word := c.Args[i]
		if slices.Contains([]string{"-C", "-tags", "-modfile", "-ldflags"}, word) {
			i++
			continue
		}
		if strings.HasPrefix(word, "-") {
			continue
		}
		host, _, _ := strings.Cut(word, "/")
		isImportPath := strings.Contains(host, ".") && !strings.HasPrefix(host, ".") && path.Ext(word) != ".go"
		if c.Args[0] == "tool" || isImportPath {
			c.Program, c.Args = toolName(majorVersion.ReplaceAllString(word, "")), c.Args[i+1:]
		}
		return
	}
}

func toolName(word string) string { return versionSuffix.ReplaceAllString(path.Base(word), "") }

// String is the command for a message.
func (c Command) String() string {
	return shown(strings.Join(append([]string{c.Program}, c.Args...), " "))
}

// arguments are a command's words, sorted into flags and the rest.
type arguments struct {
	words []string
	flags []flag
}

// flag has its name without dashes.
type flag struct{ name, value string }

// parseArguments needs the names of the flags that take a value. It takes any other flag
// for a switch, where a flag library would refuse it or swallow the next word.
func parseArguments(args []string, withValue ...string) arguments {
	var parsed arguments
	for i := 0; i < len(args); i++ {
		word := args[i]
		if !strings.HasPrefix(word, "-") || word == "-" {
			parsed.words = append(parsed.words, word)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !hasValue && slices.Contains(withValue, name) && i+1 < len(args) {
			i++
			value = args[i]
		}
		parsed.flags = append(parsed.flags, flag{name, value})
	}
	return parsed
}

// word returns nothing beyond the last one.
func (a arguments) word(i int) string {
	if i >= len(a.words) {
		return ""
	}
	return a.words[i]
}

func (a arguments) values(names ...string) []string {
	var values []string
	for _, f := range a.flags {
		if slices.Contains(names, f.name) {
			values = append(values, f.value)
		}
	}
	return values
}

func (a arguments) has(names ...string) bool { return len(a.values(names...)) > 0 }

// last returns the value that counts, or nothing.
func (a arguments) last(names ...string) string {
	values := a.values(names...)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}
