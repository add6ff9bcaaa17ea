package vary

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// field is a place in a resource, which need not have a value.
type field struct {
	parent *field
	schema *props
	// key is the field's name or key in its parent. A list's item has an index instead.
	key    string
	index  int
	isItem bool
	path   string
	// name hints at the meaning. It is in lower case, and an item has that of its list.
	name string
	// depth counts the keys in the path, and missing the last of them that the input does not have.
	depth, missing int
	immutable      bool
}

var (
	plainKey      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	immutableRule = regexp.MustCompile(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)
	// anything is the schema of the values that a CRD preserves but does not describe.
	anything = &props{}
)

func (f *field) child(key string) *field {
	child := &field{parent: f, schema: anything, key: key, name: strings.ToLower(key), depth: f.depth + 1}
	if property, declared := f.schema.Properties[key]; declared {
		child.schema = &property
	} else if values := mapValues(f.schema); values != nil {
		child.schema = values
	}
	child.path = strings.TrimPrefix(f.path+"."+key, ".")
	if !plainKey.MatchString(key) || mapValues(f.schema) != nil {
		child.path = fmt.Sprintf("%s[%q]", f.path, key)
	}
	child.immutable = f.immutable || isImmutable(child.schema)
	return child
}

func (f *field) item(index int) *field {
	item := &field{parent: f, schema: anything, index: index, isItem: true, name: f.name, depth: f.depth, missing: f.missing}
	if f.schema.Items != nil && f.schema.Items.Schema != nil {
		item.schema = f.schema.Items.Schema
	}
	item.path = fmt.Sprintf("%s[%d]", f.path, index)
	item.immutable = f.immutable || isImmutable(item.schema)
	return item
}

// steps returns the fields on the way from the root, which is left out, to f.
func (f *field) steps() []*field {
	if f.parent == nil {
		return nil
	}
	return append(f.parent.steps(), f)
}

// section returns the path of the field of spec that f lies in.
func (f *field) section() string {
	steps := f.steps()
	return steps[min(1, len(steps)-1)].path
}

// qualifiedName is the name after that of the enclosing field, as in tolerations.effect.
func (f *field) qualifiedName() string {
	if f.isItem {
		return f.parent.qualifiedName()
	}
	if f.parent == nil {
		return ""
	}
	return f.parent.name + "." + f.name
}

func (f *field) isRequired() bool {
	return !f.isItem && slices.Contains(requiredKeys(f.parent.schema), f.key)
}

// defaultValue returns nil if there is no default.
func (f *field) defaultValue() any {
	if f.schema.Default == nil || f.isItem {
		return nil
	}
	return decode(f.schema.Default.Raw)
}

func isImmutable(schema *props) bool {
	for _, validation := range schema.XValidations {
		if immutableRule.MatchString(validation.Rule) {
			return true
		}
	}
	return false
}

func requiredKeys(schema *props) []string {
	if schema.XEmbeddedResource {
		return append([]string{"apiVersion", "kind"}, schema.Required...)
	}
	return schema.Required
}

// mapValues returns nil unless the schema is that of a map.
func mapValues(schema *props) *props {
	if schema.AdditionalProperties == nil {
		return nil
	}
	return schema.AdditionalProperties.Schema
}

// isOpaque reports whether the schema says too little for a value to be made up.
func isOpaque(schema *props) bool {
	if schema.Type == "object" {
		return len(schema.Properties) == 0 && mapValues(schema) == nil && keepsUnknownFields(schema)
	}
	return schema.Type == "" && !schema.XIntOrString
}

func keepsUnknownFields(schema *props) bool {
	if schema.AdditionalProperties != nil {
		return schema.AdditionalProperties.Allows
	}
	return schema.Type == "" || (schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields)
}
