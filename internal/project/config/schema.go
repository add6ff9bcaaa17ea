package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Schema is a JSON schema, of draft 7, which all editors know.
type Schema struct {
	Dialect     string   `json:"$schema,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Type        []string `json:"type,omitempty"`
	Default     any      `json:"default,omitempty"`
	Enum        []any    `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Maximum     *int     `json:"maximum,omitempty"`
	AnyOf       []Schema `json:"anyOf,omitempty"`
	Items       *Schema  `json:"items,omitempty"`
	Required    []string `json:"required,omitempty"`
	Keys        Keys     `json:"properties,omitempty"`
	// OtherKeys is false, or the Schema of their values.
	OtherKeys any `json:"additionalProperties,omitempty"`
}

// Keys are those of a mapping, in the order in which the manual lists them.
type Keys []Key

// Key is a key and the schema of its value.
type Key struct {
	Name string
	Schema
}

// MarshalJSON keeps the order, which a map would lose.
func (keys Keys) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, key := range keys {
		value, err := json.Marshal(key.Schema)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", key.Name, value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// JSON returns the schema as the text of a file.
func (s Schema) JSON() ([]byte, error) {
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

// FileSchema returns the schema of seatrial.yaml. It checks keys and types, and
// leaves the rest to Load: a profile or a variable may complete any value.
func FileSchema() Schema {
	schema := schemaOf(reflect.ValueOf(fileEntry{}))
	schema.Dialect = "http://json-schema.org/draft-07/schema#"
	schema.Title = FileName
	schema.Type = []string{"object"}
	return schema
}

// These types appear in forms, for values that none of the loader's own types describes.
type (
	// scalar is a single value of any type, which is read as it is spelt.
	scalar string
	// choice is one of some words.
	choice []string
	// form is whatever the form of that name allows.
	form string
	// profile has the file's own keys.
	profile struct{}
)

// Text that is allowed where something else is wanted.
const (
	variablePattern = `\$\{.+\}`
	durationPattern = `^[-+]?(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$|` + variablePattern
	// Editors follow YAML 1.2, in which these are text.
	booleanPattern = `^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$|` + variablePattern
)

// schemaOf follows input.Decode, for which null is a value of every type.
func schemaOf(value reflect.Value) Schema {
	switch typed := value.Interface().(type) {
	case scalar:
		return nullable("string", "number", "boolean")
	case time.Duration:
		// Only 0 needs no unit.
		return Schema{Type: []string{"string", "integer", "null"}, Pattern: durationPattern, Maximum: new(0)}
	case choice:
		var words []any
		for _, word := range typed {
			words = append(words, word)
		}
		return Schema{AnyOf: []Schema{{Enum: words}, {Type: []string{"string", "null"}, Pattern: variablePattern}}}
	case form:
		return formSchema(typed)
	case profile:
		schema := Schema{Type: []string{"object", "null"}, OtherKeys: false}
		for _, name := range profileKeys {
			schema.Keys = append(schema.Keys, Key{name, Schema{Ref: "#/properties/" + name}})
		}
		return schema
	}
	switch value.Kind() {
	case reflect.Interface:
		return Schema{}
	case reflect.String:
		return nullable("string")
	case reflect.Bool:
		return Schema{Type: []string{"boolean", "string", "null"}, Pattern: booleanPattern}
	case reflect.Int:
		return Schema{Type: []string{"integer", "string", "null"}, Pattern: variablePattern}
	case reflect.Pointer:
		return schemaOf(element(value))
	case reflect.Slice:
		return listOf(schemaOf(element(value)))
	case reflect.Map:
		return Schema{Type: []string{"object", "null"}, OtherKeys: schemaOf(element(value))}
	case reflect.Struct:
		return structSchema(value)
	}
	panic("no schema for " + value.Type().String())
}

func nullable(types ...string) Schema { return Schema{Type: append(types, "null")} }

func listOf(item Schema) Schema { return Schema{Type: []string{"array", "null"}, Items: &item} }

// element returns what a list or mapping holds, or else a zero value of that type.
func element(value reflect.Value) reflect.Value {
	if !value.IsNil() {
		for _, first := range value.Seq2() {
			return first
		}
	}
	return reflect.Zero(value.Type().Elem())
}

// formSchema needs no anyOf, since each keyword applies to one type. Editors then
// point at a misspelt key, and not at the whole value.
func formSchema(name form) Schema {
	if forms[string(name)] == nil {
		panic("there is no form " + name)
	}
	var all Schema
	for _, value := range forms[string(name)] {
		one := schemaOf(reflect.ValueOf(value))
		all = Schema{
			Type:      append(all.Type, one.Type...),
			Pattern:   cmp.Or(all.Pattern, one.Pattern),
			AnyOf:     append(all.AnyOf, one.AnyOf...),
			Items:     cmp.Or(all.Items, one.Items),
			Required:  append(all.Required, one.Required...),
			Keys:      append(all.Keys, one.Keys...),
			OtherKeys: cmp.Or(all.OtherKeys, one.OtherKeys),
		}
	}
	all.Type = slices.Compact(slices.Sorted(slices.Values(all.Type)))
	return all
}

func structSchema(value reflect.Value) Schema {
	schema := Schema{Type: []string{"object", "null"}, OtherKeys: false}
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		key := Key{name, fieldSchema(field, value.FieldByIndex(field.Index))}
		key.Description = descriptions()[value.Type().Name()+"."+field.Name]
		if readers := providerKeys[name]; readers != nil && value.Type() == reflect.TypeFor[clusterEntry]() {
			key.Description += " Only for `" + strings.Join(readers, "` and `") + "`."
		}
		schema.Keys = append(schema.Keys, key)
		if field.Tag.Get("required") != "" {
			schema.Required = append(schema.Required, name)
		}
	}
	return schema
}

func fieldSchema(field reflect.StructField, value reflect.Value) Schema {
	var schema Schema
	switch name := form(field.Tag.Get("form")); {
	case name == "":
		schema = schemaOf(value)
	case value.Kind() == reflect.Slice && field.Type.Name() == "":
		schema = listOf(formSchema(name))
	default:
		schema = formSchema(name)
	}
	if !value.IsZero() {
		schema.Default = value.Interface()
		if duration, isDuration := schema.Default.(time.Duration); isDuration {
			schema.Default = strings.Replace(duration.String(), "m0s", "m", 1)
		}
	}
	return schema
}
