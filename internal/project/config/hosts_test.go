package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheLongestPatternWins(t *testing.T) {
	label := rapid.SampledFrom([]string{"a", "b", "ab"})
	name := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(label, 1, 4).Draw(t, "labels"), ".") })
	rapid.Check(t, func(t *rapid.T) {
		hosts, asked, want := Hosts{}, name.Draw(t, "asked"), ""
		for _, pattern := range rapid.SliceOf(name).Draw(t, "patterns") {
			if rapid.Bool().Draw(t, "wild") {
				pattern = "*." + pattern
			}
			hosts[pattern] = pattern
			if pattern == asked || want != asked && pattern[0] == '*' && strings.HasSuffix(asked, pattern[1:]) && len(pattern) > len(want) {
				want = pattern
			}
		}
		if got, found := hosts.Target(strings.ToUpper(asked) + "."); got != want || found != (want != "") {
			t.Fatalf("%s in %v: got %q, want %q", asked, hosts, got, want)
		}
	})
}

func TestADestinationReadsBackAsItPrints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.OneOf(rapid.StringMatching(`[a-z][a-z0-9-]{0,5}`), rapid.SampledFrom([]string{ToPod, ToService}))
		want := Destination{
			Kind:      rapid.SampledFrom([]string{ToService, ToDeployment, ToPod}).Draw(t, "kind"),
			Namespace: word.Draw(t, "namespace"), Name: word.Draw(t, "name"),
			Port: rapid.OneOf(word, rapid.Map(rapid.IntRange(1, 65535), strconv.Itoa)).Draw(t, "port"),
		}
		text := want.String()
		if rapid.Bool().Draw(t, "short") {
			text = strings.TrimPrefix(text, ToService+"/")
		}
		if got, err := ParseDestination(text); got != want {
			t.Fatalf("%s: got %v, %v", text, got, err)
		}
	})
}

func TestMistakesInUsersHostsAndForwards(t *testing.T) {
	for text, want := range map[string]string{
		`users: [{groups: [a]}]`:                                                  `needs a "name"`,
		`users: [{name: ../x}]`:                                                   `up to 64 letters`,
		`users: [{name: "system:admin"}]`:                                         `up to 64 letters`,
		`users: [{name: a}, {name: A}]`:                                           `already defined`,
		`users: [{name: a, groups: ["system:masters"]}]`:                          `cluster-admin`,
		`users: [{name: a, credential: password}]`:                                `certificate or token`,
		`users: [{name: a, roles: [{namespace: x}]}]`:                             `needs one of rules, clusterRole, role`,
		`users: [{name: a, roles: [{namespace: "", clusterRole: admin}]}]`:        `leave it out for the whole cluster`,
		`users: [{name: a, roles: [{namespace: , clusterRole: admin}]}]`:          `leave it out for the whole cluster`,
		`users: [{name: a, roles: [{role: reader}]}]`:                             `needs the "namespace"`,
		`users: [{name: a, roles: [{rules: [{resources: [pods], verbs: [a]}]}]}]`: `apiGroups: [""]`,
		`users: [{name: a, roles: [{rules: [{resource: [pods]}]}]}]`:              `did you mean "resources"`,
		`tests: [{run: x, as: b}]`:                                                `no user "b", nor any other`,
		`tests: [{run: x, as: ""}]`:                                               `"as" is empty`,
		"users: [{name: a}, {name: c}]\ntests: [{run: x, as: b}]":                 `the users are: a, c`,
		`hosts: ["a.test:80"]`:                                                    `not a host name`,
		`hosts: ["*"]`:                                                            `not a host name`,
		`hosts: [a.localhost]`:                                                    `never ask a proxy`,
		`hosts: {a.test: web}`:                                                    `NAMESPACE/NAME`,
		`hosts: true`:                                                             `a list of names, or false`,
		`forward: {a: shop/web}`:                                                  `NAMESPACE/NAME:PORT`,
		`forward: {a: "shop/web:65536"}`:                                          `from 1 to 65535`,
		`forward: {a: {to: "s/w:1", local: 5}, b: {to: "s/w:2", local: 5}}`:       `already defined`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, FileName), []byte("apiVersion: seatrial/v1\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(dir, Options{})
		if !strings.Contains(fmt.Sprint(err), want) || !regexp.MustCompile(`yaml:[23]:\d+: `).MatchString(fmt.Sprint(err)) {
			t.Errorf("%s: got %v, want %q and a position", text, err, want)
		}
	}
}
