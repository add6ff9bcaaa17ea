package image

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Rewrite makes an object name the delivered builds, wherever it has a key
// "image" or a variable whose value is an image's name. It reports each build
// that the object uses, even one that needs no other name.
func (s Set) Rewrite(value any, used func(written string, build Image)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.Rewrite(item, used)
		}
	case map[string]any:
		if s.replace(value, "image", used) && value["imagePullPolicy"] != nil {
			// The tag names the content, and a node may have no way to pull it.
			value["imagePullPolicy"] = "IfNotPresent"
		}
		variables, _ := value["env"].([]any)
		for _, item := range variables {
			variable, _ := item.(map[string]any)
			// A bare word is too likely to mean something else.
			if text, _ := variable["value"].(string); strings.ContainsAny(text, "/:") {
				s.replace(variable, "value", used)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "data" && key != "stringData" && key != "openAPIV3Schema" && key != "labels" && key != "matchLabels" {
				s.Rewrite(value[key], used)
			}
		}
	}
}

func (s Set) replace(fields map[string]any, key string, used func(string, Image)) (renamed bool) {
	written, _ := fields[key].(string)
	build, found := s.Match(written)
	if !found {
		return false
	}
	if used(written, build); build.Ref != "" {
		fields[key] = build.Ref
	}
	return build.Ref != ""
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// Variables tells commands what the builds are called on the cluster: for
// example.com/my-app, in SEATRIAL_IMAGE_MY_APP.
func (s Set) Variables() []string {
	var variables []string
	for _, build := range s {
		name := notInVariable.ReplaceAllString(strings.ToUpper(path.Base(build.Name)), "_")
		variables = append(variables, "SEATRIAL_IMAGE_"+name+"="+cmp.Or(build.Ref, build.Name))
	}
	return variables
}
