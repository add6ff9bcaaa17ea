package manifest

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CRDVersion is an entry of a CRD's spec.versions.
type CRDVersion struct {
	Resource        schema.GroupVersionResource
	Kind            schema.GroupVersionKind
	Served, Storage bool
	// HasReadyColumn is what the function of that name says of the entry.
	HasReadyColumn bool
}

// CRDVersions returns the versions of a CRD, and nothing for another kind.
func (o Object) CRDVersions() []CRDVersion {
	if !o.Is(CRD) {
		return nil
	}
	var versions []CRDVersion
	for _, entry := range Items(o.Object, "spec", "versions") {
		name, _ := entry["name"].(string)
		groupVersion := schema.GroupVersion{Group: o.Text("spec", "group"), Version: name}
		versions = append(versions, CRDVersion{
			Resource:       groupVersion.WithResource(o.Text("spec", "names", "plural")),
			Kind:           groupVersion.WithKind(o.Text("spec", "names", "kind")),
			Served:         entry["served"] == true,
			Storage:        entry["storage"] == true,
			HasReadyColumn: HasReadyColumn(entry),
		})
	}
	return versions
}

// Defines reports whether the object is the CRD of another's kind.
func (o Object) Defines(resource Object) bool {
	return o.Is(CRD) && o.Text("spec", "group") == resource.Group() && o.Text("spec", "names", "kind") == resource.GetKind()
}

// DefinedBy reports whether the CRD of the object's kind is among the objects.
func (o Object) DefinedBy(objects []Object) bool {
	return slices.ContainsFunc(objects, func(crd Object) bool { return crd.Defines(o) })
}

// IsCustom reports whether the object's kind is neither built in nor a CRD, so that it may take an operator to serve it.
func (o Object) IsCustom() bool { return !o.IsBuiltIn() && !o.Is(CRD) }

// readyColumn matches the path to the object's own condition whose type is exactly Ready.
var readyColumn = regexp.MustCompile(`^\.status\.conditions\[\s*\?\(\s*@\.type\s*==\s*("Ready"|'Ready')\s*\)\s*\]`)

// HasReadyColumn reports whether an entry of a CRD's spec.versions has a printer
// column for the condition Ready, which its controller can then be expected to set.
func HasReadyColumn(version map[string]any) bool {
	return slices.ContainsFunc(Items(version, "additionalPrinterColumns"), func(column map[string]any) bool {
		path, _ := column["jsonPath"].(string)
		return readyColumn.MatchString(path)
	})
}
