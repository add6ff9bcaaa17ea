// Package vary makes variations of a custom resource from its CRD's schema. It needs no cluster, so it leaves CEL rules and
// webhooks for the API server to judge.
package vary

import (
	"cmp"
	"math/rand/v2"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

const (
	maxVariations = 400
	lastRank      = 9
)

type props = apiextensionsv1.JSONSchemaProps

// Variation is a resource with one field changed.
type Variation struct {
	// Path names the field, as spec.service.annotations["a/b"] or spec.ports[0].
	Path string
	// Description is a phrase such as "spec.resources left out" or "spec.replicas set to 0".
	Description string
	// Object is the whole varied resource. It is a deep copy, with the types of unstructured.
	Object map[string]any
	// Bad is set if the schema allows the value but the operator is unlikely to be able to use it.
	Bad bool
	// Removes is set if the field is left out or set to its zero value.
	Removes bool
	// Rank goes from 0, which is likeliest to show a bug, to 9.
	Rank int
}

// All varies everything in object but apiVersion, kind, metadata and status, and returns at most 400 distinct variations
// in order of rank. The seed orders those of one rank. Values that the schema does not describe are only removed.
func All(schema *apiextensionsv1.JSONSchemaProps, object map[string]any, seed int64) []Variation {
	if schema == nil {
		schema = &props{}
	}
	// The round trip gives numbers the types of unstructured, whichever decoder made them.
	original := encode(object)
	input, isObject := decode([]byte(original)).(map[string]any)
	if !isObject {
		return nil
	}
	w := walker{validator: newValidator()}
	root := &field{schema: schema}
	w.walk(root, input)

	// The input may lack a required field that has a default, and then its variations lack it too.
	allowed := w.violations(schema, input)
	seen := map[string]bool{original: true}
	var variations []Variation
	for _, e := range ordered(w.edits, seed) {
		varied, ok := w.apply(root, runtime.DeepCopyJSON(input), e.field.steps(), e)
		if !ok || w.violations(schema, varied) > allowed {
			continue
		}
		text := encode(varied)
		if seen[text] {
			continue
		}
		seen[text] = true
		variations = append(variations, Variation{
			Path:        e.field.path,
			Description: e.field.path + " " + e.phrase,
			Object:      varied.(map[string]any),
			Bad:         e.bad,
			Removes:     slices.Contains([]string{"null", "false", "0", `""`, "{}", "[]"}, encode(e.value)),
			Rank:        e.rank,
		})
		if len(variations) == maxVariations {
			break
		}
	}
	return variations
}

// ordered sorts by rank. Within a rank the fields take turns, so that a short budget is not spent on one of them.
func ordered(edits []*edit, seed int64) []*edit {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	random.Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
	takeTurns(edits, func(f *field) string { return f.path })
	takeTurns(edits, (*field).section)
	return edits
}

func takeTurns(edits []*edit, groupOf func(*field) string) {
	type group struct {
		rank int
		name string
	}
	sizes, turns := map[group]int{}, map[*edit]int{}
	for _, e := range edits {
		g := group{e.rank, groupOf(e.field)}
		turns[e] = sizes[g]
		sizes[g]++
	}
	slices.SortStableFunc(edits, func(a, b *edit) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(turns[a], turns[b]))
	})
}

// encode returns "" for what is not JSON.
func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return string(text)
}

// decode returns nil for what is not JSON.
func decode(text []byte) any {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return nil
	}
	return value
}
