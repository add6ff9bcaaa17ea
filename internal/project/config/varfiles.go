package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	assignment      = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][\w.-]*)\s*=\s*(.*)$`)
	quotedValue     = regexp.MustCompile(`^(?:"((?s:[^"\\]|\\.)*)"|'([^']*)')\s*(?:#.*)?$`)
	trailingComment = regexp.MustCompile(`(^|\s+)#.*$`)
	lineEnds        = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	escapes         = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, `$`)
)

// ReadVariables reads a TOML file if it is so named, and else lines of NAME=value,
// which a flat TOML file has too. Its errors never show a value.
func ReadVariables(file Path) (map[string]string, error) {
	data, err := os.ReadFile(file.Name)
	if err != nil {
		suggestion := input.SuggestPath("", file.Name)
		return nil, input.Errorf(file.At, "cannot read the variables in %s: %v%s", input.Display(file.Name), input.Cause(err), suggestion)
	}
	text := lineEnds.Replace(string(input.AsUTF8(data)))
	if filepath.Ext(file.Name) == ".toml" {
		return readTOML(file.Name, text)
	}
	return readDotenv(file.Name, text)
}

func readDotenv(file, text string) (map[string]string, error) {
	variables := map[string]string{}
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if line == "" || line[0] == '#' {
			continue
		}
		at := input.Position{File: file, Line: i + 1}
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			return nil, input.Errorf(at, "write NAME=value on each line, or name the file .toml if it is TOML")
		}
		name, value := parts[1], parts[2]
		if !strings.HasPrefix(value, `"`) && !strings.HasPrefix(value, "'") {
			variables[name] = trailingComment.ReplaceAllString(value, "")
			continue
		}
		// A quoted value may go on over several lines.
		spanned := []string{value}
		for rest := value[1:]; !closesQuote(rest, value[0]) && i+1 < len(lines); rest = lines[i] {
			i++
			spanned = append(spanned, lines[i])
		}
		quoted := quotedValue.FindStringSubmatch(strings.Join(spanned, "\n"))
		if quoted == nil {
			return nil, input.Errorf(at, "the quote around the value of %s is not closed, or text follows it", name)
		}
		variables[name] = escapes.Replace(quoted[1]) + quoted[2]
	}
	return variables, nil
}

// closesQuote reports whether a line has the quote that ends a value. Only a double quote can be escaped.
func closesQuote(line string, quote byte) bool {
	for i := 0; i < len(line); i++ {
		if line[i] == quote {
			return true
		}
		if line[i] == '\\' && quote == '"' {
			i++
		}
	}
	return false
}

func readTOML(file, text string) (map[string]string, error) {
	var table map[string]any
	if _, err := toml.Decode(text, &table); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		at := input.Position{File: file, Line: syntax.Position.Line}
		return nil, input.Errorf(at, `invalid TOML; write each name once, as NAME = "value"`)
	}
	variables := map[string]string{}
	flatten(variables, "", table)
	return variables, nil
}

// flatten names a table's keys TABLE.KEY, and joins a list with commas.
func flatten(into map[string]string, prefix string, table map[string]any) {
	for key, value := range table {
		switch value := value.(type) {
		case map[string]any:
			flatten(into, prefix+key+".", value)
		case []any:
			items := make([]string, len(value))
			for i, item := range value {
				items[i] = fmt.Sprint(item)
			}
			into[prefix+key] = strings.Join(items, ",")
		default:
			into[prefix+key] = fmt.Sprint(value)
		}
	}
}
