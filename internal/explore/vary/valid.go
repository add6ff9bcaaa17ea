package vary

import (
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// validator spares the API server the values that it would refuse or prune. The server's own validator would bring in its code.
// Formats are not checked, because a field that has one gets only values of that format.
type validator struct {
	patterns map[string]*regexp.Regexp
}

func newValidator() *validator {
	return &validator{patterns: map[string]*regexp.Regexp{}}
}

// violations counts the rules that a value breaks.
func (v *validator) violations(schema *props, value any) int {
	if value == nil {
		return count(!schema.Nullable && schema != anything)
	}
	isMember := func(member apiextensionsv1.JSON) bool { return encode(decode(member.Raw)) == encode(value) }
	total := count(!hasType(schema, value), len(schema.Enum) > 0 && !slices.ContainsFunc(schema.Enum, isMember))
	total += v.combinedViolations(schema, value)
	switch value := value.(type) {
	case map[string]any:
		return total + v.objectViolations(schema, value)
	case []any:
		return total + v.listViolations(schema, value)
	case string:
		return total + count(isOutside(utf8.RuneCountInString(value), schema.MinLength, schema.MaxLength), !v.matches(schema, value))
	}
	if number, isNumber := asFloat(value); isNumber {
		total += numberViolations(schema, number)
	}
	return total
}

func hasType(schema *props, value any) bool {
	var actual string
	switch value.(type) {
	case map[string]any:
		actual = "object"
	case []any:
		actual = "array"
	case string:
		actual = "string"
	case bool:
		actual = "boolean"
	case int64:
		actual = "integer"
	default:
		actual = "number"
	}
	if schema.XIntOrString {
		return actual == "integer" || actual == "string"
	}
	return schema.Type == "" || schema.Type == actual || (schema.Type == "number" && actual == "integer")
}

func (v *validator) combinedViolations(schema *props, value any) int {
	satisfied := func(alternatives []props) int {
		total := 0
		for i := range alternatives {
			total += count(v.violations(&alternatives[i], value) == 0)
		}
		return total
	}
	return count(
		satisfied(schema.AllOf) < len(schema.AllOf),
		len(schema.AnyOf) > 0 && satisfied(schema.AnyOf) == 0,
		len(schema.OneOf) > 0 && satisfied(schema.OneOf) != 1,
		schema.Not != nil && v.violations(schema.Not, value) == 0,
	)
}

func (v *validator) objectViolations(schema *props, object map[string]any) int {
	total := count(isOutside(len(object), schema.MinProperties, schema.MaxProperties))
	for _, key := range requiredKeys(schema) {
		_, present := object[key]
		total += count(!present)
	}
	for key, value := range object {
		if property, declared := schema.Properties[key]; declared {
			total += v.violations(&property, value)
		} else if values := mapValues(schema); values != nil {
			total += v.violations(values, value)
		} else if len(schema.Properties) > 0 && !keepsUnknownFields(schema) {
			// These three need not be declared.
			total += count(key != "apiVersion" && key != "kind" && key != "metadata")
		}
	}
	return total
}

func (v *validator) listViolations(schema *props, list []any) int {
	total := count(isOutside(len(list), schema.MinItems, schema.MaxItems))
	isUnique := schema.UniqueItems || (schema.XListType != nil && *schema.XListType != "atomic")
	seen := map[string]bool{}
	for _, item := range list {
		if schema.Items != nil && schema.Items.Schema != nil {
			total += v.violations(schema.Items.Schema, item)
		}
		if isUnique {
			key := listKey(schema, item)
			total += count(seen[key])
			seen[key] = true
		}
	}
	return total
}

func listKey(schema *props, item any) string {
	object, isObject := item.(map[string]any)
	if !isObject || len(schema.XListMapKeys) == 0 {
		return encode(item)
	}
	var values []any
	for _, key := range schema.XListMapKeys {
		value := object[key]
		if value == nil {
			value = (&field{schema: schema}).item(0).child(key).defaultValue()
		}
		values = append(values, value)
	}
	return encode(values)
}

func numberViolations(schema *props, number float64) int {
	return count(
		schema.Minimum != nil && (number < *schema.Minimum || (schema.ExclusiveMinimum && number == *schema.Minimum)),
		schema.Maximum != nil && (number > *schema.Maximum || (schema.ExclusiveMaximum && number == *schema.Maximum)),
		schema.MultipleOf != nil && number / *schema.MultipleOf != math.Trunc(number / *schema.MultipleOf),
	)
}

func (v *validator) matches(schema *props, text string) bool {
	pattern, cached := v.patterns[schema.Pattern]
	if !cached {
		var err error
		pattern, err = regexp.Compile(schema.Pattern)
		if err != nil {
			return false
		}
		v.patterns[schema.Pattern] = pattern
	}
	return pattern.MatchString(text)
}

func isOutside(size int, minimum, maximum *int64) bool {
	return (minimum != nil && int64(size) < *minimum) || (maximum != nil && int64(size) > *maximum)
}

func count(conditions ...bool) int {
	total := 0
	for _, holds := range conditions {
		if holds {
			total++
		}
	}
	return total
}
