package input

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func objectsIn(text string) ([]Object, error) {
	documents, err := ParseYAML("f.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return Objects(documents)
}

func TestMistakesHaveAPlace(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for text, want := range map[string]string{
		"apiVersion: v1\nkind: A\nkind: B\n":     "f.yaml:3:1: ",
		"apiVersion: v1\nknid: A\n":              `f.yaml:2:1: unknown key "knid"; did you mean "kind"?`,
		"apiVersion: v1\nkind: A\n---\n- a\n":    "f.yaml:4:1: this is not a Kubernetes object",
		"apiVersion: v1\nmetadata:\n\tname: a\n": "f.yaml:3",
		"apiVersion:\u00a0v1\nkind: A\n":         "f.yaml:1: a no-break space",
		"```yaml\nkind: A\n```\n":                "f.yaml:1: this is a Markdown fence",
		"a: &a [*a]\n":                           "f.yaml:1:",
		bomb:                                     "limit",
	} {
		_, err := objectsIn(text)
		if _, isInput := errors.AsType[*Error](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %s", text, err, want)
		}
	}
}

func TestListsAreFlattenedAndAnchorsFollowed(t *testing.T) {
	const list = "\ufeffapiVersion: v1\r\nkind: List\r\nitems:\r\n- &a {apiVersion: v1, kind: A}\r\n- {<<: *a, kind: B}\r\n---\r\n"
	objects, err := objectsIn(list)
	if err != nil || len(objects) != 2 {
		t.Fatalf("got %v, %v", objects, err)
	}
	if second := objects[1]; second.GetAPIVersion() != "v1" || second.GetKind() != "B" || second.Node.Position().Line != 5 {
		t.Errorf("got %v at %s", second.Object, second.Node.Position())
	}
}

func values(depth int) *rapid.Generator[any] {
	tricky := rapid.SampledFrom([]string{"yes", "no", "1.10", "010", "null", "2026-01-01", "a\nb"})
	texts := rapid.OneOf(rapid.StringMatching(`[ -~]{0,8}`), tricky)
	choices := []*rapid.Generator[any]{texts.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny()}
	if depth > 0 {
		choices = append(choices,
			rapid.SliceOfN(values(depth-1), 1, 3).AsAny(),
			rapid.MapOfN(rapid.StringMatching(`[a-z]{1,4}`), values(depth-1), 1, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestWhatKubernetesWritesIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]any{"apiVersion": "v1", "kind": "A", "spec": values(3).Draw(t, "spec")}
		text, err := yaml.Marshal(want)
		if err != nil {
			t.Skip("not writable")
		}
		if got, err := objectsIn(string(text)); err != nil || !reflect.DeepEqual(got[0].Object, want) {
			t.Fatalf("got %v, %v from\n%s", got, err, text)
		}
	})
}

func TestAnyTextGivesObjectsOrAnInputError(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"kind: ", "apiVersion: v1", "List", "items:", "\n", "  ", "- ", "&a ", "*a", "<<: ",
		"{", "}", "[", "]", "---", "? ", "!!int ", "'", "\t", "\x00", "\xff", "x",
	})
	rapid.Check(t, func(t *rapid.T) {
		_, err := objectsIn(strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""))
		if _, isInput := errors.AsType[*Error](err); err != nil && (!isInput || !strings.HasPrefix(err.Error(), "f.yaml")) {
			t.Fatalf("got %v", err)
		}
	})
}

func FuzzParseYAML(f *testing.F) {
	for _, seed := range []string{
		"apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: A, n: 010}\n- {<<: [*a], kind: !!str B}\n---\n# none\n",
		"\xff\xfek\x00:\x00 \x001\x00\r\x00\n\x00", `{"apiVersion": "v1", "kind": "A", "s": "\/\ud83d\ude00"}`, "a:\n\tb: |\n  c",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := objectsIn(text)
		if _, isInput := errors.AsType[*Error](err); err != nil && (!isInput || !strings.HasPrefix(err.Error(), "f.yaml")) {
			t.Fatalf("got %v", err)
		}
	})
}
