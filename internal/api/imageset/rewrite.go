package imageset

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// opaqueKeys hold users' data, schemas or labels, in which a key "image" is not a container's image.
var opaqueKeys = []string{"data", "stringData", "openAPIV3Schema", "labels", "matchLabels"}

// Rewrite replaces the names of built images in an object with their Refs. It looks at each
// key "image" and at the values of environment variables. It calls used for each reference
// to a built image, even if that image has no Ref.
func (s Set) Rewrite(value any, used func(written string, build Image)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.Rewrite(item, used)
		}
	case map[string]any:
		s.rewriteFields(value, used)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(opaqueKeys, key) {
				s.Rewrite(value[key], used)
			}
		}
	}
}

func (s Set) rewriteFields(fields map[string]any, used func(string, Image)) {
	replaced := s.replace(fields, "image", used)
	if replaced && fields["imagePullPolicy"] != nil {
		// The tag is derived from the content, and a node may have no registry to pull it from.
		fields["imagePullPolicy"] = "IfNotPresent"
	}
	variables, _ := fields["env"].([]any)
	for _, item := range variables {
		variable, _ := item.(map[string]any)
		// A bare word is too likely to mean something other than an image.
		if text, _ := variable["value"].(string); strings.ContainsAny(text, "/:") {
			s.replace(variable, "value", used)
		}
	}
}

// replace reports whether it changed the field.
func (s Set) replace(fields map[string]any, key string, used func(string, Image)) bool {
	written, _ := fields[key].(string)
	build, found := s.Match(written)
	if !found {
		return false
	}
	used(written, build)
	if build.Ref == "" {
		return false
	}
	fields[key] = build.Ref
	return true
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// Variables returns the environment variables that tell commands what the images are called
// on the cluster. That of example.com/my-app is SEATRIAL_IMAGE_MY_APP.
func (s Set) Variables() []string {
	var variables []string
	for _, build := range s {
		name := notInVariable.ReplaceAllString(strings.ToUpper(path.Base(build.Name)), "_")
		variables = append(variables, "SEATRIAL_IMAGE_"+name+"="+cmp.Or(build.Ref, build.Name))
	}
	return variables
}
