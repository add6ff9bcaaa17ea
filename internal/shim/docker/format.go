package docker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/docker/cli/templates"
	"github.com/spf13/pflag"
)

func formatFlag(flags *pflag.FlagSet, short string) *string {
	return flags.StringP("format", short, "", "json, or a Go template")
}

// render fills in a --format. As in Docker, a template may name a field as Go or as JSON spells it: .ID or .Id.
func render(format string, value any) (string, error) {
	if format == "json" {
		format = "{{json .}}"
	}
	parsed, err := templates.Parse(format)
	if err != nil {
		return "", fmt.Errorf("template parsing error: %w", err)
	}
	var text strings.Builder
	if err := parsed.Execute(&text, value); err == nil {
		return text.String(), nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var fields any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return "", err
	}
	text.Reset()
	if err := parsed.Option("missingkey=error").Execute(&text, fields); err != nil {
		return "", fmt.Errorf("template parsing error: %w", err)
	}
	return text.String(), nil
}

func (c *client) printFormatted(format string, value any) error {
	text, err := render(format, value)
	if err != nil {
		return err
	}
	c.printf("%s\n", text)
	return nil
}

// printRows prints a line for each row. A format that starts with "table" gets the header and aligned columns.
func printRows[Row any](c *client, format string, header Row, rows []Row) error {
	format, isTable := strings.CutPrefix(format, "table")
	format = strings.NewReplacer(`\t`, "\t", `\n`, "\n").Replace(strings.Trim(format, " "))
	if isTable {
		rows = append([]Row{header}, rows...)
	}
	var lines strings.Builder
	for _, row := range rows {
		text, err := render(format, row)
		if err != nil {
			return err
		}
		lines.WriteString(text + "\n")
	}
	if !isTable {
		c.printf("%s", lines.String())
		return nil
	}
	table := tabwriter.NewWriter(c.Out, 10, 1, 3, ' ', 0)
	if _, err := table.Write([]byte(lines.String())); err != nil {
		return err
	}
	return table.Flush()
}
