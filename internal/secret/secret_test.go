package secret

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func secretOf(values ...string) map[string]any {
	data := map[string]any{}
	for i, value := range values {
		data[strconv.Itoa(i)] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}
}

func TestEachSpellingIsMasked(t *testing.T) {
	var set Set
	set.Learn(secretOf("p@ss \"word\"\n", "true", "secret", "abcdefgh", "efghijkl", "-----BEGIN KEY-----\nAAAABBBBCCCCDDDDEEEEFFFF\n-----END KEY-----"))
	for text, want := range map[string]string{
		`is p@ss "word".`:                   "is (secret).",
		`{"k":"p@ss \"word\""}`:             `{"k":"(secret)"}`,
		"db://me:p%40ss+%22word%22@host":    "db://me:(secret)@host",
		"k: cEBzcyAid29yZCIK":               "k: (secret)",
		"true, dHJ1ZQ==":                    "true, (secret)",
		"abcdefghijkl!":                     "(secret)!",
		"a secret, a (secret)":              "a (secret), a (secret)",
		"log | AAAABBBBCCCCDDDDEEEEFFFF\nx": "log | (secret)\nx",
	} {
		if got := set.Mask(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestNoValueSurvivesAndOtherTextDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[AB]{6,9}`), 1, 4).Draw(t, "values")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(append([]string{"A", "B", "_"}, values...))).Draw(t, "text"), "")
		var set Set
		set.Learn(secretOf(values...))
		got := set.Mask(text)
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(got, value) }) || strings.Count(got, "_") != strings.Count(text, "_") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestASecretsDataIsBlankedWhateverItsLength(t *testing.T) {
	original := secretOf("x")
	original["metadata"] = map[string]any{"name": "db", "annotations": map[string]any{lastApplied: `{"data":{"0":"eA=="}}`}}
	got := fmt.Sprint(new(Set).MaskValue([]any{original}))
	if strings.Contains(got, "eA==") || !strings.Contains(got, "name:db") || !strings.Contains(fmt.Sprint(original), "0:eA==") {
		t.Errorf("got %s from %v", got, original)
	}
}
