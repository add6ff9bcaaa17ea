package config

import (
	"slices"

	"github.com/seatrial/seatrial/internal/project/input"
)

// sourceKeys has the lists whose entries a profile changes by name. For each, it has the keys that exclude one another in an entry.
var sourceKeys = map[string][]string{
	"images":     {"go", "dir", "archive", "dockerfile"},
	"components": componentSources,
	"users":      {},
	"tests":      {"chainsaw", "run"},
}

// profileKeys are the keys of the file that a profile may change.
var profileKeys = []string{
	"cluster", "prepare", "images", "components", "users", "hosts", "forward", "tests", "varFiles", "failOnRestart", "resync", "explore",
}

// applyProfiles returns the file as the chosen profiles change it.
func (l *loader) applyProfiles(document input.Node, chosen []string, config *Config) input.Node {
	profiles, _ := document.Get("profiles")
	if !profiles.IsNull() && !profiles.IsMapping() {
		l.fail(profiles.Mismatch(`"profiles"`, "a mapping from names to changes"))
	}
	for key, profile := range profiles.All() {
		name, _ := key.Text()
		config.Profiles = append(config.Profiles, name)
		if !profile.IsNull() && !profile.IsMapping() {
			l.fail(profile.Mismatch("a profile", "a mapping"))
		}
		for _, key := range profile.Keys() {
			if name, _ := key.Text(); !slices.Contains(profileKeys, name) {
				l.fail(key.UnknownKey(profileKeys))
			}
		}
	}
	for _, name := range chosen {
		if profile, found := profiles.Get(name); found {
			document = overlay(document, profile, true)
		} else {
			l.failf(input.Position{File: document.File}, "there is no profile %q%s", name, input.SuggestOrList(name, config.Profiles))
		}
	}
	return document.Without("profiles")
}

// overlay merges mappings, and at the top the lists of named entries. Any other
// value replaces the earlier one, and null removes it.
func overlay(base, changes input.Node, top bool) input.Node {
	values := map[string]input.Node{}
	for key, value := range base.All() {
		values[key.Node.Value] = value
	}
	var merged []input.Change
	for key, change := range changes.All() {
		name, _ := key.Text()
		earlier := values[name]
		switch {
		case change.IsNull():
			change = input.Node{}
		case change.IsMapping() && earlier.IsMapping() && name != "patch":
			change = overlay(earlier, change, false)
		case top && sourceKeys[name] != nil && change.IsList():
			change = change.WithItems(overlayEntries(earlier.Items(), change.Items(), sourceKeys[name]))
		}
		merged = append(merged, input.Change{Key: key, Value: change})
	}
	return base.WithAll(merged)
}

func overlayEntries(entries, changes []input.Node, sources []string) []input.Node {
	places := map[string]int{}
	for i, entry := range slices.Backward(entries) {
		places[textOf(entry, "name")] = i
	}
	for _, change := range changes {
		name := textOf(change, "name")
		i, found := places[name]
		if !found || name == "" {
			places[name] = len(entries)
			entries = append(entries, change)
			continue
		}
		if at := slices.IndexFunc(sources, func(key string) bool { return has(change, key) }); at >= 0 && !has(entries[i], sources[at]) {
			entries[i] = entries[i].Without(sources...)
		}
		entries[i] = overlay(baseForStubChange(entries[i], change), change, false)
	}
	return entries
}

// baseForStubChange lets a profile turn a built image into a stub, and a stub into a built image.
func baseForStubChange(entry, change input.Node) input.Node {
	stub, isSet := change.Get("stub")
	if !isSet && len(change.Without("name").Keys()) > 0 {
		return entry.Without("stub")
	}
	var isStub bool
	if isSet && stub.DecodeAs(`"stub"`, &isStub) == nil && isStub {
		return change
	}
	return entry
}

func textOf(node input.Node, key string) string {
	value, _ := node.Get(key)
	text, _ := value.Text()
	return text
}

func has(node input.Node, key string) bool {
	value, _ := node.Get(key)
	return !value.IsNull()
}
