//go:build !quick

package config_test

import (
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestAnyValueThatLoadsIsValid(t *testing.T) {
	j := newJudges(t)
	for _, text := range everyKey(t) {
		eachEntry(t, text, func(path string, key, value *yaml.Node, current func() string) {
			others := []string{"a", "1", "1.5", "true", "no", "null", "${NOT_SET:-1}"}
			// For these, Load takes a list or a mapping as no value. An editor should not.
			if !slices.Contains([]string{"provider", "version"}, key.Value) {
				others = append(others, "[a]", "[1]", "{a: b}")
			}
			written := *value
			for _, other := range others {
				var parsed yaml.Node
				if err := yaml.Unmarshal([]byte(other), &parsed); err != nil {
					t.Fatal(err)
				}
				*value = *parsed.Content[0]
				changed := current()
				if err := j.validate(changed); err != nil && j.loadWithProfiles(changed) == nil {
					t.Errorf("%s loads as %s, but: %v", path, other, err)
				}
			}
			*value = written
		})
	}
}
