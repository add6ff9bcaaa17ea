package match_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/engine/bindings"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

const password = "hunter2-is-the-password"

func parse(t *testing.T, text string) match.Tree {
	t.Helper()
	nodes, err := input.ParseYAML("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	value, err := nodes[0].Value()
	if err != nil {
		t.Fatal(err)
	}
	return match.Tree{Value: value, Node: nodes[0]}
}

// newMatcher has the binding $name, the variable COLOUR and one known secret value.
func newMatcher() match.Matcher {
	secrets := &secret.Set{}
	secrets.Add(password)
	return match.Matcher{
		Compilers: match.Languages([]string{"COLOUR=blue"}),
		Bindings:  bindings.RegisterBinding(apis.NewBindings(), "name", "web"),
		Secrets:   secrets,
	}
}

type explanationCase struct{ name, assertion, object, want string }

// checkExplanations also checks that Chainsaw's matcher passes just the cases that have no explanation.
func checkExplanations(t *testing.T, cases []explanationCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			tree, object := parse(t, c.assertion), parse(t, c.object).Value
			matcher := newMatcher()
			if got := strings.Join(matcher.Explain(tree, object).Lines(), "\n"); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
			if matched, err := matcher.Matches(t.Context(), tree, object); matched != (c.want == "") {
				t.Errorf("Matches returns %t, %v", matched, err)
			}
		})
	}
}

func TestExplainFields(t *testing.T) {
	checkExplanations(t, []explanationCase{
		{"a subset", "{spec: {a: 1}}", "{spec: {a: 1, b: 2}, status: {}}", ""},
		{"a nested field", "{spec: {replicas: 3}}", "{spec: {replicas: 2}}", "spec.replicas: want 3, got 2"},
		{"the file's order", "{z: 1, same: 1, a: 1}", "{a: 2, same: 1, z: 3}", "z: want 1, got 3\na: want 1, got 2"},
		{"text for a number", "{port: '80'}", "{port: 80}", `port: want "80", got 80`},
		{"text for a boolean", "{ready: true}", "{ready: 'True'}", `ready: want true, got "True"`},
		{"a scalar for a mapping", "{spec: {a: 1}}", "{spec: text}", "spec: want {a: 1}, got text"},
		{"null for an empty mapping", "{spec: {}}", "{spec: null}", "spec: want {}, got none"},
		{"an absent field", "{status: {phase: Ready}}", "{spec: {}}", "status: want {phase: Ready}, but the field is absent"},
		{"a misspelt field", "{replica: 3}", "{replicas: 3}", "replica: want 3, but the field is absent\n  did you mean \"replicas\"?"},
		{
			"null for an absent field", "{my-key: null}", "{}",
			"my-key: want none, but the field is absent\n  null does not match an absent field; write (\"my-key\"): null",
		},
	})
}

func TestExplainLists(t *testing.T) {
	const hint = "\n  a list must match in full; to check one item, write "
	checkExplanations(t, []explanationCase{
		{"an item", "{ports: [{port: 1}, {port: 2}]}", "{ports: [{port: 1}, {port: 3}]}", "ports[1].port: want 2, got 3"},
		{"not a list", "{args: [a]}", "{args: a}", "args: want [a], got a"},
		{"too short", "{args: [a, b]}", "{args: [a]}", "args: want [a, b], got [a]"},
		{"not empty", "{args: []}", "{args: [a]}", "args: want [], got [a]"},
		{
			"one condition of two", "{conditions: [{type: Ready}]}", "{conditions: [{type: Synced}, {type: Ready}]}",
			"conditions: want 1 item, got 2, with type [Synced, Ready]" + hint + "(conditions[?type == 'Ready']): in place of conditions:",
		},
		{
			"a name from a binding", "{pods: [{name: ($name)}]}", "{pods: [{name: db}, {name: web}]}",
			"pods: want 1 item, got 2, with name [db, web]" + hint + "(pods[?name == ($name)]): in place of pods:",
		},
		{"one text of two", "{args: [a]}", "{args: [a, b]}", "args: want [a], got [a, b]" + hint + "(contains(args, 'a')): true"},
		{"a loop over a list", "{~.pods: {up: true}}", "{pods: [{up: true}, {up: false}]}", "pods[1].up: want true, got false"},
		{"a loop over a mapping", "{~.data: a}", "{data: {k1: a, k2: b}}", "data[k2]: want a, got b"},
		{"a loop's index", "{~i.ids: ($i)}", "{ids: [0, 5]}", "ids[1]: want 1, got 5"},
		{"a loop over a scalar", "{~.pods: a}", "{pods: 3}", "pods: want a list or a mapping to loop over, got 3"},
	})
}

func TestExplainExpressions(t *testing.T) {
	checkExplanations(t, []explanationCase{
		{"a binding", "{name: ($name)}", "{name: db}", "name: want web, got db"},
		{"a binding from a key", "{(a)->first: 1, b: ($first)}", "{a: 1, b: 2}", "b: want 1, got 2"},
		{"the given environment", "{colour: (env('COLOUR'))}", "{colour: red}", "colour: want blue, got red"},
		{"one of Chainsaw's functions", "{(to_upper(name)): DB}", "{name: db}", ""},
		{"CEL", "{(cel; object.size > 2): true}", "{size: 1}", "(object.size > 2): want true, got false"},
		{"a comparison", "{(size > `2`): true}", "{size: 1}", "(size > `2`): want true, got false\n  the left side is 1"},
		{
			"an integer and a literal", "{(size == `1`): true}", "{size: 1}",
			"(size == `1`): want true, got false\n" +
				"  the left side is 1, an integer, which == never equates with a `literal`; write (left side): 1",
		},
		{
			"an error hides no later field", "{(length(absent)): 1, a: 1}", "{a: 2}",
			"(length(absent)): a function wants string or array or object, got none\na: want 1, got 2",
		},
		{"an unknown binding", "{a: ($nope)}", "{a: 1}", "a: cannot be evaluated: variable not defined: $nope"},
	})
}

func TestExplainHidesSecrets(t *testing.T) {
	const object = "{apiVersion: v1, kind: Secret, type: Opaque, data: {k: eA==}, metadata: {name: db, annotations: {copy: eA==}}}"
	checkExplanations(t, []explanationCase{
		{"data", "{data: {k: eQ==}}", object, "data.k: want (secret), got (secret)"},
		{"all the data", "{data: [a]}", object, "data: want (secret), got (secret)"},
		{"an absent key", "{data: {other: eQ==}}", object, "data.other: want (secret), but the field is absent"},
		{"an annotation", "{metadata: {annotations: {copy: a}}}", object, "metadata.annotations.copy: want (secret), got (secret)"},
		{"decoded data", "{(base64_decode(data.k)): a}", object, "(base64_decode(data.k)): want (secret), got (secret)"},
		{"a comparison", "{(data.k == 'a'): true}", object, "(data.k == 'a'): want true, got false\n  the left side is (secret)"},
		{"a function's argument", "{(abs(data.k)): 1}", object, "(abs(data.k)): a function wants number, got (secret)"},
		{
			"any other error", "{(parse_json(data.k)): 1}", object,
			"(parse_json(data.k)): cannot be evaluated; the reason may quote a secret and is left out",
		},
		{
			"but not name or type", "{type: tls, metadata: {name: web}}", object,
			"type: want tls, got Opaque\nmetadata.name: want web, got db",
		},
		{"a Secret in a list", "{items: [{data: {k: a}}]}", "{items: [" + object + "]}", "items[0].data.k: want (secret), got (secret)"},
		{"a known value elsewhere", "{url: a}", "{url: 'db://" + password + "@host'}", "url: want a, got db://(secret)@host"},
	})
}

func TestLongTextsAreShownFromNearTheirDifference(t *testing.T) {
	shared := strings.Repeat("a", 200)
	context := strings.Repeat("a", 20)
	checkExplanations(t, []explanationCase{
		{"a common start", "{k: " + shared + "1}", "{k: " + shared + "2}", fmt.Sprintf(`k: want "…%s1", got "…%[1]s2"`, context)},
		{"no common start", "{k: b}", "{k: " + shared + "}", "k: want b, got " + shared[:160] + "… (40 more characters)"},
	})
}

func TestADifferenceHasThePositionOfItsKey(t *testing.T) {
	tree := parse(t, "spec:\n  same: 1\n  ports:\n  - port: 1\n")
	differences := newMatcher().Explain(tree, parse(t, "{spec: {same: 1, ports: [{port: 2}]}}").Value)
	if len(differences) != 1 || differences[0].At.String() != "test.yaml:4:5" {
		t.Errorf("got %+v", differences)
	}
}

func TestLinesCountsWhatItLeavesOut(t *testing.T) {
	lines := slices.Repeat(match.Differences{{Path: "a", Problem: "differs"}}, 15).Lines()
	if want := append(slices.Repeat([]string{"a: differs"}, 12), "and 3 more"); !slices.Equal(lines, want) {
		t.Errorf("got %q", lines)
	}
}

func TestEmptyLoops(t *testing.T) {
	loops := newMatcher().EmptyLoops(parse(t, "{spec: {~.empty: 1, ~.full: 1}}"), parse(t, "{spec: {empty: [], full: [1]}}").Value)
	if len(loops) != 1 || loops[0].Path != "spec.empty" {
		t.Errorf("got %+v", loops)
	}
}

func TestIsTerminal(t *testing.T) {
	for assertion, want := range map[string]bool{"{a: ($nope)}": true, "{(nope()): 1}": true, "{(length(absent)): 1}": false} {
		_, err := newMatcher().Matches(t.Context(), parse(t, assertion), map[string]any{"a": "b"})
		if err == nil || match.IsTerminal(err) != want {
			t.Errorf("%s gives %v; want an error with terminal = %t", assertion, err, want)
		}
	}
}

func TestVolatile(t *testing.T) {
	for assertion, want := range map[string]bool{
		"{(x_k8s_exists($client)): true}": true,
		"{a: (time_now_utc())}":           true,
		"{(length(random)): 1}":           false,
	} {
		if got := parse(t, assertion).Volatile(); got != want {
			t.Errorf("%s: got %t", assertion, got)
		}
	}
}

func TestShow(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "none"},
		{1e6, "1000000"},
		{"", `""`},
		{"no", `"no"`},
		{"two\nlines", `"two\nlines"`},
		{"example.com/app:v1", "example.com/app:v1"},
		{map[string]string{"b": "1", "a": "x"}, `{a: x, b: "1"}`},
		{[]int{1, 2}, "[1, 2]"},
		{map[string]any{"apiVersion": "v1", "kind": "Secret", "data": "x"}, "{apiVersion: v1, data: (secret), kind: Secret}"},
	} {
		if got := match.Show(c.value); got != c.want {
			t.Errorf("%#v gives %s, want %s", c.value, got, c.want)
		}
	}
}

func TestValidate(t *testing.T) {
	languages := match.Languages(nil)
	// The last two fields are how the error starts, for an assertion and for a template.
	for _, c := range []struct{ text, asAssertion, asTemplate string }{
		{"{(length(a)): 1, b: ($name), c: plain}", "", ""},
		{"{(a ==): 1}", "test.yaml:1:2: the expression is not valid: ", ""},
		{"{a: [(cel; 1 +)]}", "test.yaml:1:6: the expression is not valid: ", "test.yaml:1:6: the expression is not valid: "},
		{"{a: (length(nope()))}", "test.yaml:1:5: the expression calls nope()", "test.yaml:1:5: the expression calls nope()"},
		{"{(contains(a)): true}", "test.yaml:1:2: the expression calls contains() with 1 argument, and it takes 2", ""},
		{"{'(a[?length(b, c)])': []}", "test.yaml:1:2: the expression calls length() with 2 arguments, and it takes 1", ""},
		{"{(x_k8s_list()): []}", "test.yaml:1:2: the expression calls x_k8s_list() with 0 arguments, and it takes 3 to 4", ""},
		{"{(not_null()): 1}", "test.yaml:1:2: the expression calls not_null() with 0 arguments, and it takes 1 or more", ""},
		{"{(lengty(a)): 1}", `test.yaml:1:2: the expression calls lengty(), and there is no such function; did you mean "length"?`, ""},
		{"{a: ~.b}", `test.yaml:1:5: only a key can start with "~."`, ""},
	} {
		node := parse(t, c.text).Node
		if err := match.ValidateAssertion(node, languages); !startsWith(err, c.asAssertion) {
			t.Errorf("the assertion %s gives %v, want %q", c.text, err, c.asAssertion)
		}
		if err := match.ValidateTemplate(node, languages); !startsWith(err, c.asTemplate) {
			t.Errorf("the template %s gives %v, want %q", c.text, err, c.asTemplate)
		}
	}
}

// startsWith takes an empty prefix to mean no error.
func startsWith(err error, prefix string) bool {
	if err == nil || prefix == "" {
		return err == nil && prefix == ""
	}
	return strings.HasPrefix(err.Error(), prefix)
}

func TestGuard(t *testing.T) {
	if err := match.Guard(func() error { panic("bad reflection") }); fmt.Sprint(err) != "bad reflection" {
		t.Errorf("a panic gives %v", err)
	}
	if err := match.Guard(func() error { return errors.New("<nil>: Internal error: why") }); fmt.Sprint(err) != "why" {
		t.Errorf("an error with no path gives %v", err)
	}
}

// jsonValue draws from so few keys and scalars that two values often match.
func jsonValue(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{"a", "b", int64(1), 1.0, true, nil})
	if depth == 0 {
		return scalar
	}
	inner := jsonValue(depth - 1)
	return rapid.OneOf(scalar, rapid.SliceOfN(inner, 0, 2).AsAny(), jsonObject(inner))
}

func jsonObject(values *rapid.Generator[any]) *rapid.Generator[any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"k", "l"}), values, 0, 2).AsAny()
}

func TestThereIsAnExplanationJustWhenChainsawFindsAMismatch(t *testing.T) {
	matcher := newMatcher()
	rapid.Check(t, func(t *rapid.T) {
		tree := match.Tree{Value: jsonObject(jsonValue(2)).Draw(t, "assertion")}
		object := jsonObject(jsonValue(2)).Draw(t, "object")
		matched, err := matcher.Matches(t.Context(), tree, object)
		if lines := matcher.Explain(tree, object).Lines(); matched != (len(lines) == 0) {
			t.Fatalf("Matches returns %t, %v, but the explanation is %q", matched, err, lines)
		}
	})
}
