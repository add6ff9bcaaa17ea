package plan

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/input"
)

var quotedValue = regexp.MustCompile(`(?m), not the (number|boolean|text) .*?(; put it in quotes)?$`)

// checkSchema finds unknown kinds and keys, and wrong types, in an object of one
// of Kubernetes' own groups. Only the cluster knows the others.
func checkSchema(object manifest.Object) error {
	if !object.IsBuiltIn() {
		return nil
	}
	kind := object.GroupVersionKind()
	if !scheme.Scheme.Recognizes(kind) {
		return input.Errorf(object.At, "Kubernetes has no kind %s in %s%s", kind.Kind, kind.GroupVersion(), suggestKind(kind))
	}
	encoded, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	rendered, err := input.ParseYAML("", encoded)
	if err != nil {
		return input.Errorf(object.At, "%s: %v", object, err)
	}
	err = decodeAs(kind, rendered[0])
	if err == nil {
		return nil
	}
	// The mistake is in the object's own file, unless a patch brought it.
	if written := decodeAs(kind, object.Source); written != nil {
		return written
	}
	first, _ := errors.AsType[*input.Error](err)
	return input.Errorf(object.At, "%s, after kustomize's changes: %s", object, first.Message)
}

func decodeAs(kind schema.GroupVersionKind, node input.Node) error {
	typed, err := scheme.Scheme.New(kind)
	if err != nil {
		return err
	}
	err = node.Decode(typed)
	// A message about a Secret must not quote its value.
	if first, isInput := errors.AsType[*input.Error](err); isInput && kind.Kind == "Secret" {
		return input.Errorf(first.Position, "%s", quotedValue.ReplaceAllString(first.Message, "$2"))
	}
	return err
}

func suggestKind(kind schema.GroupVersionKind) string {
	for _, group := range scheme.Scheme.PreferredVersionAllGroups() {
		stable := schema.GroupVersion{Group: group.Group, Version: "v1"}
		if scheme.Scheme.Recognizes(stable.WithKind(kind.Kind)) {
			return "; it is in " + stable.String()
		}
	}
	return input.Suggest(kind.Kind, slices.Collect(maps.Keys(scheme.Scheme.KnownTypes(kind.GroupVersion()))))
}
