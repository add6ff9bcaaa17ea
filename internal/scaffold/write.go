package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/input"
)

//go:embed *.tmpl
var templates embed.FS

var (
	plainText     = regexp.MustCompile(`^[\w./][\w./-]*( [\w./-]+)*$`)
	lineStart     = regexp.MustCompile(`(?m)^  `)
	unsafeInBlock = regexp.MustCompile(`^\s|[\x{85}\x{2028}\x{2029}]`)
)

type file struct {
	path, template string
	data           any
}

// scalar writes a single value for any place in YAML, on one line, so also for a comment.
func scalar(value any) string {
	text, isText := value.(string)
	if !isText {
		return fmt.Sprint(value)
	}
	if written, _ := yaml.Marshal(text); plainText.MatchString(text) && string(written) == text+"\n" {
		return text
	}
	return strconv.Quote(text)
}

// literal is scalar for seatrial.yaml, which fills in variables.
func literal(value any) string {
	if text, isText := value.(string); isText {
		value = strings.ReplaceAll(text, "${", "$${")
	}
	return scalar(value)
}

// literals writes a list on one line.
func literals(texts []string) string {
	var items []string
	for _, text := range texts {
		items = append(items, literal(text))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// comment keeps a text on the line of its comment.
func comment(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}

// nested writes a value as a block at some depth.
func nested(indent int, value any) (string, error) {
	var text, indented strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(quoteUnsafe(value)); err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}
	for line := range strings.Lines(text.String()) {
		if line != "\n" {
			indented.WriteString(strings.Repeat(" ", indent))
		}
		indented.WriteString(line)
	}
	return strings.TrimSuffix(indented.String(), "\n"), nil
}

// quoteUnsafe puts quotes on the texts that the encoder would get wrong as a block of lines.
func quoteUnsafe(value any) any {
	switch value := value.(type) {
	case map[string]any:
		quoted := map[string]any{}
		for key, item := range value {
			quoted[key] = quoteUnsafe(item)
		}
		return quoted
	case []any:
		quoted := make([]any, len(value))
		for i, item := range value {
			quoted[i] = quoteUnsafe(item)
		}
		return quoted
	case string:
		if unsafeInBlock.MatchString(value) {
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
		}
	}
	return value
}

func parseTemplates() (*template.Template, error) {
	all := template.New("")
	// commentOut writes an item of a list so that it only takes the removal of "# " to use it.
	commentOut := func(name string, data any) (string, error) {
		var text strings.Builder
		err := all.ExecuteTemplate(&text, name, data)
		return lineStart.ReplaceAllString(text.String(), "  # "), err
	}
	return all.Funcs(template.FuncMap{
		"scalar": scalar, "literal": literal, "literals": literals, "nested": nested,
		"join": strings.Join, "comment": comment, "commentOut": commentOut, "hostID": func() string { return imageset.HostID },
	}).ParseFS(templates, "*.tmpl")
}

func alreadyThere(path string) error {
	return input.Errorf(input.Position{File: path}, "the file exists, and init replaces none; edit it, or move it away to start again")
}

// create writes new files. If one fails, it removes the others and the folders that it made.
func create(files []file) ([]string, error) {
	parsed, err := parseTemplates()
	if err != nil {
		return nil, err
	}
	var written, made []string
	for _, f := range files {
		if err := f.create(parsed, &made); err != nil {
			for _, path := range slices.Backward(made) {
				_ = os.Remove(path)
			}
			if errors.Is(err, fs.ErrExist) {
				return nil, alreadyThere(f.path)
			}
			return nil, fmt.Errorf("cannot write %s: %w; nothing was written", input.Display(f.path), input.Cause(err))
		}
		written = append(written, f.path)
	}
	return written, nil
}

func (f file) create(parsed *template.Template, made *[]string) error {
	var text bytes.Buffer
	if err := parsed.ExecuteTemplate(&text, f.template, f.data); err != nil {
		return err
	}
	return createFile(f.path, text.Bytes(), made)
}

// createFile adds what it makes to a list, outermost first.
func createFile(path string, data []byte, made *[]string) error {
	start := len(*made)
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		*made = slices.Insert(*made, start, dir)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*made = append(*made, path)
	_, err = out.Write(data)
	return errors.Join(err, out.Close())
}
