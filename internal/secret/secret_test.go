package secret

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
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
	const pem = "-----BEGIN KEY-----\nAAAABBBBCCCCDDDDEEEEFFFF\n-----END KEY-----"
	set.Learn(secretOf("p@ss \"word\"\n", "true", "secret", "abcd3fgh", "3fghijkl", pem))
	for text, want := range map[string]string{
		`is p@ss "word".`:                   "is (secret).",
		`{"k":"p@ss \"word\""}`:             `{"k":"(secret)"}`,
		"db://me:p%40ss+%22word%22@host":    "db://me:(secret)@host",
		"k: cEBzcyAid29yZCIK":               "k: (secret)",
		"true, dHJ1ZQ==":                    "true, (secret)",
		"abcd3fghijkl!":                     "(secret)!",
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
		leaks := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(got, value) })
		if leaks || strings.Count(got, "_") != strings.Count(text, "_") {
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

func TestLearn(t *testing.T) {
	var set Set
	set.Learn(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "stringData": map[string]any{"k": "from-a-configmap"}})
	set.Learn(map[string]any{"apiVersion": "example.com/v1", "kind": "Secret", "stringData": map[string]any{"k": "from-a-custom-kind"}})
	set.Learn(map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token",
		"stringData": map[string]any{"namespace": "team-blue", "token": "abcd1234"},
	})
	got := set.Mask("from-a-configmap from-a-custom-kind team-blue abcd1234")
	if want := "from-a-configmap from-a-custom-kind team-blue (secret)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANilSetMasksNothing(t *testing.T) {
	var set *Set
	set.Learn(secretOf("hunter22"))
	if got := set.Mask("hunter22"); got != "hunter22" {
		t.Errorf("got %q", got)
	}
}

func TestMaskErrorKeepsTheCause(t *testing.T) {
	var set Set
	set.Add("hunter22")
	err := set.MaskError(fmt.Errorf("log in with hunter22: %w", fs.ErrPermission))
	if err.Error() != "log in with (secret): permission denied" || !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	if err := set.MaskError(nil); err != nil {
		t.Errorf("nil became %v", err)
	}
}
