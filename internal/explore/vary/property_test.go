package vary

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"pgregory.net/rapid"
)

var fieldNames = []string{
	"replicas", "port", "image", "labels", "requests", "env", "tolerations", "timeout", "secretRef", "name", "schedule", "other",
}

// drawField returns a schema, and a value that satisfies it.
func drawField(t *rapid.T, depth int) (props, any) {
	kinds := []func(*rapid.T, int) (props, any){drawString, drawNumber, drawOther, drawObject, drawList, drawMap}
	if depth == 0 {
		kinds = kinds[:3]
	}
	return kinds[rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")](t, depth-1)
}

func drawBounds(t *rapid.T, size int) (minimum, maximum *int64) {
	return rapid.Ptr(rapid.Int64Range(0, int64(size)), true).Draw(t, "minimum"),
		rapid.Ptr(rapid.Int64Range(int64(size), int64(size)+20), true).Draw(t, "maximum")
}

func drawString(t *rapid.T, _ int) (props, any) {
	if rapid.Bool().Draw(t, "hasFormat") {
		format := rapid.SampledFrom(slices.Sorted(maps.Keys(formats))).Draw(t, "format")
		return props{Type: "string", Format: format}, formats[format][0]
	}
	pattern := rapid.SampledFrom([]string{"", `^[a-z]+$`, `^(\d+(s|m))+$`, `^[A-Z]{2}-\d?$`, `^(on|off)$`}).Draw(t, "pattern")
	value := rapid.StringMatching(pattern).Draw(t, "string")
	schema := props{Type: "string", Pattern: pattern}
	schema.MinLength, schema.MaxLength = drawBounds(t, len(value))
	return schema, value
}

func drawNumber(t *rapid.T, _ int) (props, any) {
	value := rapid.Int64Range(-2, 9).Draw(t, "number")
	schema := props{Type: rapid.SampledFrom([]string{"integer", "number"}).Draw(t, "type")}
	if below := rapid.Int64Range(-1, 4).Draw(t, "below"); below >= 0 {
		schema.Minimum, schema.ExclusiveMinimum = new(float64(value-below)), below%2 == 1
	}
	if above := rapid.Int64Range(-1, 4).Draw(t, "above"); above >= 0 {
		schema.Maximum, schema.ExclusiveMaximum = new(float64(value+above)), above%2 == 1
	}
	if value%4 == 0 {
		schema.MultipleOf = new(2.0)
	}
	return schema, value
}

func drawOther(t *rapid.T, _ int) (props, any) {
	switch rapid.IntRange(0, 3).Draw(t, "other") {
	case 0:
		return props{Type: "boolean"}, true
	case 1:
		return props{Type: "string", Enum: []apiextensionsv1.JSON{{Raw: []byte(`"a"`)}, {Raw: []byte(`"b"`)}}}, "a"
	case 2:
		return props{XIntOrString: true, AnyOf: []props{{Type: "integer"}, {Type: "string"}}}, "1Gi"
	default:
		return props{Type: "object", XPreserveUnknownFields: new(true)}, map[string]any{"a": []any{1.5}}
	}
}

func drawObject(t *rapid.T, depth int) (props, any) {
	schema, object := props{Type: "object", Properties: map[string]props{}}, map[string]any{}
	names := rapid.SliceOfNDistinct(rapid.SampledFrom(fieldNames), 1, 4, rapid.ID).Draw(t, "names")
	for _, name := range names {
		property, value := drawField(t, depth)
		schema.Properties[name] = property
		presence := rapid.SampledFrom([]string{"absent", "present", "required"}).Draw(t, "presence")
		if presence != "absent" {
			object[name] = value
		}
		if presence == "required" {
			schema.Required = append(schema.Required, name)
		}
	}
	if len(names) > 1 && (object[names[0]] == nil) != (object[names[1]] == nil) && rapid.Bool().Draw(t, "oneOf") {
		schema.OneOf = []props{{Required: names[:1]}, {Required: names[1:2]}}
	}
	return schema, object
}

func drawList(t *rapid.T, depth int) (props, any) {
	items, value := drawField(t, depth)
	schema := props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items}}
	schema.UniqueItems = rapid.Bool().Draw(t, "unique")
	list := []any{value}[:rapid.IntRange(0, 1).Draw(t, "length")]
	schema.MinItems, schema.MaxItems = drawBounds(t, len(list))
	return schema, list
}

func drawMap(t *rapid.T, depth int) (props, any) {
	values, value := drawField(t, depth)
	schema := props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &values}}
	schema.MinProperties, schema.MaxProperties = drawBounds(t, 1)
	return schema, map[string]any{"a/b": value}
}

func TestVariationsAreValidDistinctAndRepeatable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema, object := resourceOf(drawObject(t, 3))
		var openAPI spec.Schema
		if err := json.Unmarshal([]byte(encode(schema)), &openAPI); err != nil {
			t.Fatal(err)
		}
		before, seed := runtime.DeepCopyJSON(object), rapid.Int64().Draw(t, "seed")
		variations := All(schema, object, seed)
		if !reflect.DeepEqual(variations, All(schema, object, seed)) {
			t.Fatal("one seed gave two results")
		}
		if !slices.IsSortedFunc(variations, func(a, b Variation) int { return a.Rank - b.Rank }) {
			t.Fatal("the ranks are out of order")
		}
		seen := map[string]bool{encode(object): true}
		for _, v := range variations {
			if err := validate.AgainstSchema(&openAPI, v.Object, strfmt.Default); err != nil {
				t.Fatalf("%s: %v", v.Description, err)
			}
			// The copy panics on a type that unstructured does not allow.
			text := encode(runtime.DeepCopyJSON(v.Object))
			if seen[text] {
				t.Fatalf("%s repeats the input or another variation", v.Description)
			}
			seen[text] = true
			checkReplicas(t, v)
			scribble(v.Object["spec"])
			v.Object["spec"] = before["spec"]
			if !reflect.DeepEqual(v.Object, before) {
				t.Fatalf("%s changes more than spec", v.Description)
			}
		}
		if !reflect.DeepEqual(object, before) {
			t.Fatalf("the input became %v", object)
		}
	})
}

func checkReplicas(t *rapid.T, v Variation) {
	object, _ := v.Object["spec"].(map[string]any)
	if replicas, _ := object["replicas"].(int64); v.Path == "spec.replicas" && replicas > maxCount {
		t.Fatal(v.Description)
	}
}

// scribble spoils a value, and with it whatever shares its memory.
func scribble(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			scribble(child)
		}
		clear(value)
	case []any:
		for _, item := range value {
			scribble(item)
		}
		clear(value)
	}
}
