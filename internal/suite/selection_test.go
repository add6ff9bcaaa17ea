package suite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatterns(t *testing.T) {
	names := []string{"alpha", "beta", "net/dns[lookup]", "net/tls[rotate]"}
	for text, want := range map[string][2]string{ // what it includes, and what it leaves when it excludes
		"ph":                        {"alpha", "beta net/dns[lookup] net/tls[rotate]"},
		"a$":                        {"alpha beta", "net/dns[lookup] net/tls[rotate]"},
		"s":                         {"net/dns[lookup] net/tls[rotate]", "alpha beta"},
		"net/dns":                   {"net/dns[lookup]", "alpha beta net/tls[rotate]"},
		"^chainsaw$":                {"alpha beta net/dns[lookup] net/tls[rotate]", ""},
		"chainsaw/beta":             {"beta", "alpha net/dns[lookup] net/tls[rotate]"},
		"/(alpha|beta)":             {"alpha beta", "net/dns[lookup] net/tls[rotate]"},
		`^chainsaw$/^net$/^tls\[`:   {"net/tls[rotate]", "alpha beta net/dns[lookup]"},
		"chainsaw/beta/more":        {"beta", "alpha beta net/dns[lookup] net/tls[rotate]"},
		"chainsaw/beta|chainsaw/ph": {"alpha beta", "net/dns[lookup] net/tls[rotate]"},
	} {
		pattern, err := ParsePattern(text)
		if err != nil {
			t.Fatal(err)
		}
		for i, filter := range []Filter{{Include: pattern}, {Exclude: pattern}} {
			kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !filter.Selects(nil, name) })
			if got := strings.Join(kept, " "); got != want[i] {
				t.Errorf("%s as filter %d keeps %q, want %q", text, i, got, want[i])
			}
		}
	}
}

type listed struct {
	Suite
	tests []Test
}

func (*listed) Name() string { return "listed" }

func (l *listed) Tests() []Test { return l.tests }

func (l *listed) Narrow(keep func(int) bool) {
	all := l.tests
	l.tests = nil
	for i, test := range all {
		if keep(i) {
			l.tests = append(l.tests, test)
		}
	}
}

func TestShardsHoldEachTestOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.SliceOfN(rapid.SliceOf(rapid.Bool()), 1, 4).Draw(t, "layout")
		load := func() (suites []Suite) {
			for i, follows := range layout {
				suite := &listed{}
				for j := range follows {
					suite.tests = append(suite.tests, Test{Name: fmt.Sprint(i, j), WithPrevious: j > 0 && follows[j]})
				}
				suites = append(suites, suite)
			}
			return suites
		}
		all := func(suites []Suite) (tests []Test) {
			for _, suite := range suites {
				tests = append(tests, suite.Tests()...)
			}
			return tests
		}
		count := rapid.IntRange(1, 9).Draw(t, "count")
		var joined []Test
		for index := range count {
			suites := load()
			Shard{Index: index, Count: count}.Apply(suites, nil)
			if tests := all(suites); len(tests) > 0 && tests[0].WithPrevious {
				t.Fatalf("shard %d splits a test's scenarios", index)
			}
			joined = append(joined, all(suites)...)
		}
		if !slices.Equal(joined, all(load())) {
			t.Fatalf("got %v", joined)
		}
	})
}
