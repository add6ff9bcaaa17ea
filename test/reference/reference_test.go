// Package reference tests the documentation. It checks that the schema and the generated
// tables are current, that links resolve, and that the examples work.
package reference

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/cli"
	"github.com/seatrial/seatrial/internal/project/config"
)

const repository = "../.."

var update = flag.Bool("update", false, "write the generated files, as `make docs` does")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	schema, err := config.FileSchema().JSON()
	if err != nil {
		t.Fatal(err)
	}
	const configuration, commands = "docs/reference/configuration.md", "docs/reference/commands.md"
	files := map[string]string{
		"seatrial.schema.json": string(schema),
		configuration:          fill(t, configuration, keyTables(config.FileSchema())),
		commands:               fill(t, commands, commandTables(cli.Commands())),
	}
	for name, want := range files {
		if *update {
			if err := os.WriteFile(filepath.Join(repository, name), []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(read(t, name), want); diff != "" {
			t.Errorf("%s is stale; run `make docs`:\n%s", name, diff)
		}
	}
}

var generated = regexp.MustCompile(`(?s)(<!-- make docs: (\w+) -->\n).*?(<!-- end -->)`)

// fill returns the page with each generated part placed between its marker comments.
func fill(t *testing.T, page string, parts map[string]string) string {
	filled := generated.ReplaceAllStringFunc(read(t, page), func(old string) string {
		marks := generated.FindStringSubmatch(old)
		part, known := parts[marks[2]]
		if !known {
			t.Fatalf("%s: nothing is generated for %s; remove its marks", page, marks[2])
		}
		delete(parts, marks[2])
		return marks[1] + "\n" + part + "\n" + marks[3]
	})
	if len(parts) > 0 {
		t.Fatalf("%s: add the lines <!-- make docs: NAME --> and <!-- end --> for %v", page, slices.Sorted(maps.Keys(parts)))
	}
	return filled
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func table(head []string, rows [][]string) string {
	var text strings.Builder
	for _, row := range append([][]string{head, slices.Repeat([]string{"---"}, len(head))}, rows...) {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
	}
	return text.String()
}

func code(text string) string { return "`" + text + "`" }
