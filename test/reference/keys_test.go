package reference

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
)

// keyTables returns a table of the top-level keys, and a table for each of them that has nested keys.
func keyTables(file config.Schema) map[string]string {
	head := []string{"key", "meaning"}
	tables := map[string]string{}
	var top [][]string
	for _, key := range file.Keys {
		name := code(key.Name)
		if rows := keyRows(key.Schema, ""); len(rows) > 0 {
			tables[key.Name] = table(head, rows)
			name = fmt.Sprintf("[%s](#%s)", name, key.Name)
		}
		top = append(top, []string{name, meaning(key.Schema)})
	}
	tables["file"] = table(head, top)
	return tables
}

// keyRows leaves out the keys with no description, which are upstream's or a profile's.
func keyRows(schema config.Schema, prefix string) [][]string {
	if values, named := schema.OtherKeys.(config.Schema); named {
		return keyRows(values, prefix)
	}
	if schema.Keys == nil && schema.Items != nil {
		return keyRows(*schema.Items, prefix)
	}
	var rows [][]string
	for _, key := range schema.Keys {
		if key.Description != "" {
			rows = append(rows, []string{code(prefix + key.Name), meaning(key.Schema)})
			rows = append(rows, keyRows(key.Schema, prefix+key.Name+".")...)
		}
	}
	return rows
}

func meaning(schema config.Schema) string {
	text := schema.Description
	for _, alternative := range schema.AnyOf {
		var words []string
		for _, word := range alternative.Enum {
			words = append(words, code(fmt.Sprint(word)))
		}
		if len(words) == 1 {
			text = strings.TrimSuffix(text, ".") + ": " + words[0] + "."
		} else if len(words) > 1 {
			text += " One of " + strings.Join(words, ", ") + "."
		}
	}
	if schema.Default != nil {
		text += " By default " + code(fmt.Sprint(schema.Default)) + "."
	}
	return text
}
