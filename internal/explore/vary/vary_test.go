package vary

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, specSchema, spec string) (*props, map[string]any) {
	t.Helper()
	var schema props
	if err := yaml.UnmarshalStrict([]byte(specSchema), &schema); err != nil {
		t.Fatal(err)
	}
	text, err := yaml.YAMLToJSON([]byte(spec))
	if err != nil {
		t.Fatal(err)
	}
	return resourceOf(schema, decode(text))
}

func resourceOf(specSchema props, spec any) (*props, map[string]any) {
	schema := &props{Type: "object", Required: []string{"spec"}, Properties: map[string]props{
		"apiVersion": {Type: "string"},
		"kind":       {Type: "string"},
		"metadata":   {Type: "object"},
		"spec":       specSchema,
		"status":     {Type: "object", Properties: map[string]props{"phase": {Type: "string"}}},
	}}
	return schema, map[string]any{"apiVersion": "a.test/v1", "kind": "A", "metadata": map[string]any{"name": "a"}, "spec": spec}
}

func TestVariationsOfOneField(t *testing.T) {
	const stringMap = `{type: object, additionalProperties: {type: string}}`
	for _, c := range []struct {
		name, schema, value string
		// want has all descriptions, without the field's path. A bad one ends in an exclamation mark.
		want []string
	}{
		{"privileged", `{type: boolean}`, ``, nil},
		{"enabled", `{type: boolean}`, `true`, []string{"left out", "set to false"}},
		{"enabled", `{type: boolean, default: true}`, `true`, []string{"set to false"}},
		{"enabled", `{type: boolean, default: true}`, ``, []string{"set to false"}},
		{"mode", `{type: string, enum: [a, b, c]}`, `a`, []string{"left out", `set to "b"`, `set to "c"`}},
		{"replicas", `{type: integer}`, `1`, []string{"left out", "set to 2", "set to 0", "set to 3", "set to -1!"}},
		{"replicas", `{type: integer, minimum: 1, maximum: 50}`, `9`, []string{"left out", "set to 1"}},
		{"replicas", `{type: integer, minimum: 5}`, ``, nil},
		{"weight", `{type: integer, minimum: 5, maximum: 60}`, ``, []string{"set to 30", "set to 5", "set to 60"}},
		{"port", `{type: integer, minimum: 1}`, `80`, []string{"left out", "set to 81", "set to 1"}},
		{"storage", `{type: string}`, `10Gi`,
			[]string{"left out", `set to "20Gi"`, `set to "0"`, `set to ""`, `set to "plenty"!`, `set to "-1"!`}},
		{"maxUnavailable", `{x-kubernetes-int-or-string: true, pattern: '%$', minimum: 0}`, ``,
			[]string{"set to 1", `set to "50%"`, "set to 0"}},
		{"image", `{type: string, minLength: 1}`, `a:1`, []string{"left out", `set to "a:1-varied"`, `set to "Not An Image"!`}},
		{"schedule", `{type: string, maxLength: 9}`, ``, []string{`set to "0 3 * * *"`}},
		{"secretName", `{type: string}`, ``, []string{`set to "does-not-exist"!`}},
		{"code", `{type: string, pattern: '^[A-Z]{2}-\d+$'}`, ``, []string{`set to "AA-1"`}},
		{"address", `{type: string, format: ipv4}`, `192.0.2.1`, []string{"left out", `set to "192.0.2.2"`}},
		{"labels", stringMap, ``, []string{`set to {"varied.invalid/key":"varied"}`, "set to {}"}},
		{"labels", stringMap, `{a/b: c}`, []string{
			"left out", `["a/b"] removed`, `["a/b"] set to "c2"`, `["a/b"] set to ""`, `["varied.invalid/key"] added as "varied"`}},
		{"zones", `{type: array, minItems: 1, x-kubernetes-list-type: set, items: {type: string, enum: [a, b]}}`, `[a]`,
			[]string{"left out", `[0] set to "b"`, `[1] added as "b"`}},
		{"raw", `{type: object, x-kubernetes-preserve-unknown-fields: true}`, `{a: [1, 2], b: c}`,
			[]string{"left out", "emptied", ".a left out", ".a[0] removed", ".a[1] removed", ".b left out"}},
		{"raw", `{type: object, x-kubernetes-preserve-unknown-fields: true}`, ``, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec := "{other: true}"
			if c.value != "" {
				spec = fmt.Sprintf("{other: true, %s: %s}", c.name, c.value)
			}
			schema, object := parse(t,
				fmt.Sprintf("{type: object, required: [other], properties: {other: {type: boolean}, %s: %s}}", c.name, c.schema), spec)
			var got []string
			for _, v := range All(schema, object, 1) {
				phrase, found := strings.CutPrefix(v.Description, "spec."+c.name)
				if found {
					got = append(got, strings.TrimSpace(phrase)+strings.Repeat("!", count(v.Bad)))
				}
			}
			slices.Sort(got)
			slices.Sort(c.want)
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

const serverSchema = `
type: object
properties:
  replicas: {type: integer}
  class: {type: string, enum: [a, b], x-kubernetes-validations: [{rule: self == oldSelf}]}
  service:
    type: object
    default: {type: NodePort}
    properties:
      type: {type: string}
      annotations: {type: object, additionalProperties: {type: string}}
  tls:
    type: object
    required: [secretName]
    properties: {secretName: {type: string}, strict: {type: boolean}}
  groups:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items: {type: object, required: [name], properties: {name: {type: string}, replicas: {type: integer}}}
`

func find(t *testing.T, variations []Variation, prefix string) Variation {
	t.Helper()
	i := slices.IndexFunc(variations, func(v Variation) bool { return strings.HasPrefix(v.Description, prefix) })
	if i < 0 {
		t.Fatalf("no variation starts with %q", prefix)
	}
	return variations[i]
}

func TestWhatIsAddedIsComplete(t *testing.T) {
	schema, object := parse(t, serverSchema, `{groups: [{name: a, replicas: 7}]}`)
	variations := All(schema, object, 1)
	for _, c := range []struct {
		prefix, key, want string
		bad               bool
	}{
		{"spec.service.annotations set", "service", `{"annotations":{"varied.invalid/key":"varied"},"type":"NodePort"}`, false},
		{"spec.tls.strict set to true", "tls", `{"secretName":"does-not-exist","strict":true}`, true},
		{"spec.groups[1] added", "groups", `[{"name":"a","replicas":7},{"name":"a2","replicas":3}]`, false},
	} {
		v := find(t, variations, c.prefix)
		got := encode(v.Object["spec"].(map[string]any)[c.key])
		if got != c.want || v.Bad != c.bad {
			t.Errorf("%s: got %s, bad %t; want %s, bad %t", c.prefix, got, v.Bad, c.want, c.bad)
		}
	}
}

func TestRanks(t *testing.T) {
	schema, object := parse(t, serverSchema, `{replicas: 1, class: a}`)
	variations := All(schema, object, 1)
	last := -1
	for _, prefix := range []string{"spec.replicas left out", "spec.service.annotations set", "spec.groups set", "spec.class set"} {
		rank := find(t, variations, prefix).Rank
		if rank <= last {
			t.Errorf("%s has rank %d, want more than %d", prefix, rank, last)
		}
		last = rank
	}
}

func TestFieldsTakeTurnsInASeededOrder(t *testing.T) {
	schema, object := parse(t, serverSchema, `{replicas: 1, service: {type: ClusterIP, annotations: {a: b}}, groups: [{name: a}]}`)
	for seed := range int64(10) {
		sections := map[string]bool{}
		for _, v := range All(schema, object, seed)[:3] {
			sections[v.Path[:len("spec.abc")]] = true
		}
		if len(sections) != 3 {
			t.Errorf("seed %d starts with only %v", seed, sections)
		}
	}
	if reflect.DeepEqual(All(schema, object, 1), All(schema, object, 2)) {
		t.Error("two seeds give the same order")
	}
}

func TestAHugeSchemaIsBounded(t *testing.T) {
	huge := props{Type: "boolean"}
	for range 12 {
		properties := map[string]props{}
		for i := range 20 {
			properties[fmt.Sprint("f", i)] = huge
		}
		huge = props{Type: "object", Properties: properties}
	}
	schema, object := resourceOf(huge, map[string]any{})
	variations := All(schema, object, 1)
	if len(variations) != maxVariations || strings.Count(variations[0].Path, ".") != 1 {
		t.Errorf("got %d variations, starting with %s", len(variations), variations[0].Path)
	}
}

func TestWithoutASchemaFieldsAreOnlyRemoved(t *testing.T) {
	var got []string
	for _, v := range All(nil, map[string]any{"kind": "A", "status": "x", "spec": map[string]any{"size": 1}}, 1) {
		got = append(got, v.Description)
	}
	slices.Sort(got)
	if want := []string{"spec left out", "spec.size left out"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
