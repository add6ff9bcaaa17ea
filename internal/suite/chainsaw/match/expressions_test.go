package match_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kyverno/chainsaw/pkg/engine/functions"
	"github.com/kyverno/kyverno-json/pkg/jp"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

func TestAnEmptyFilterListsWhatExists(t *testing.T) {
	const (
		conditions = "{conditions: [{type: Ready, status: 'False'}, {type: Synced, status: 'True'}]}"
		object     = "{status: " + conditions + "}"
		types      = "the filter matches none of {type: Ready}, {type: Synced}"
	)
	for _, c := range []struct{ assertion, object, want string }{
		{"(conditions[?type == 'Redy']): [{status: 'True'}]", conditions, types},
		{"(status.conditions[?type == 'Redy'].status | [0]): 'True'", object, types},
		{"(status | conditions[?type == $name] | [0]): {status: 'True', reason: Up}", object, types},
		{"(length(conditions[?type == 'Redy']) > `0`): true", conditions, "the left side is 0; " + types},
		{"(length(conditions[?type == 'Redy'] | [0].status)): 4", conditions, types},
		{
			"(conditions[?type == 'Ready' && status == 'True']): [{}]", conditions,
			`the filter matches none of {type: Ready, status: "False"}, {type: Synced, status: "True"}`,
		},
		{"(items[?metadata.name == 'a']): [{}]", "items: [{metadata: {name: b}}]", "the filter matches none of {metadata.name: b}"},
		{"(args[?@ == 'a']): [a]", "args: [b, " + password + "]", "the filter matches none of b, (secret)"},
		{"(conditions[?type == 'Ready']): [{status: 'True'}]", conditions, ""},
		{"(conditions[?type == 'Ready'].reason): [Up]", conditions, ""},
		{"(conditions[?type == 'Ready']): [{}]", "conditions: []", ""},
		{"(items[?data.k == 'a']): [{}]", "items: [{apiVersion: v1, kind: Secret, data: {k: eA==}}]", ""},
		{"(values(data)[?@ == 'a']): [a]", "{apiVersion: v1, kind: Secret, data: {k: eA==}}", ""},
	} {
		differences := newMatcher().Explain(parse(t, c.assertion), parse(t, c.object).Value)
		if len(differences) == 0 || differences[0].Hint != c.want {
			t.Errorf("%s\ngives %q\nwant the hint %q", c.assertion, differences.Lines(), c.want)
		}
	}
}

func TestValidationAgreesWithTheInterpreterOnArity(t *testing.T) {
	matcher := newMatcher()
	for _, function := range slices.Concat(jp.GetFunctions(t.Context()), functions.GetFunctions()) {
		for count := range 7 {
			tree := parse(t, "("+function.Name+"("+strings.Join(slices.Repeat([]string{"a"}, count), ", ")+")): 1")
			_, err := matcher.Matches(t.Context(), tree, nil)
			if invalid := match.ValidateAssertion(tree.Node, matcher.Compilers); (invalid != nil) != match.IsTerminal(err) {
				t.Errorf("%v: validation gives %v, and evaluation %v", tree.Value, invalid, err)
			}
		}
	}
}

func TestStatusUse(t *testing.T) {
	// A nil list stands for an assertion that does not read the status.
	for assertion, want := range map[string][]string{
		"{metadata: {name: status}, spec: {status: up}, data: {statusPage: a}}": nil,
		"(spec.status): up":                                                  nil,
		"(spec.rules[?status == 'a']): []":                                   nil,
		"(metadata.name == 'status'): true":                                  nil,
		"(cel; object.spec.status == 1): true":                               nil,
		"status: {phase: Ready}":                                             {},
		"status->saved: {}":                                                  {},
		"(@): {status: {}}":                                                  {},
		"(length(status.pods) > spec.size): true":                            {},
		"status: {conditions: [{type: Ready, reason: Synced}]}":              {"Ready"},
		"status: {conditions: [{type: ($name)}]}":                            {"web"},
		"(status.conditions[?type == $name && reason == 'Up']): []":          {"web"},
		"(contains(status.conditions[].type, 'Ready')): true":                {"Ready"},
		"(cel; object.status.conditions.exists(c, c.type == 'Ready')): true": {"Ready"},
	} {
		use := newMatcher().StatusUse(parse(t, assertion))
		if use.Read != (want != nil) || !slices.Equal(use.ConditionTypes, want) {
			t.Errorf("%s gives %+v, want %q", assertion, use, want)
		}
	}
}
