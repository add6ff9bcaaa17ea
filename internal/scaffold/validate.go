package scaffold

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// validate does with a custom resource what the API server does before it stores one. It also returns
// the fields that the server would drop. A schema that cannot be read refuses nothing here.
func validate(ctx context.Context, resource object, version any) (unknown []string, problems field.ErrorList) {
	for _, message := range names.IsDNS1123Subdomain(resource.GetName()) {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), resource.GetName(), message))
	}
	var written apiextensionsv1.JSONSchemaProps
	var properties apiextensions.JSONSchemaProps
	if runtime.DefaultUnstructuredConverter.FromUnstructured(lookUp[map[string]any](version, "schema", "openAPIV3Schema"), &written) != nil ||
		apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &properties, nil) != nil {
		return nil, problems
	}
	structural, err := schema.NewStructural(&properties)
	if err != nil || properties.Type == "" {
		return nil, problems
	}
	validator, _, err := validation.NewSchemaValidator(&properties)
	if err != nil {
		return nil, problems
	}
	fields := resource.DeepCopy().Object
	if lookUp[any](version, "subresources", "status") != nil {
		delete(fields, "status")
	}
	unknown = pruning.PruneWithOptions(fields, structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, structural)
	defaulting.Default(fields, structural)
	problems = append(problems, validation.ValidateCustomResource(nil, fields, validator)...)
	problems = append(problems, listtype.ValidateListSetsAndMaps(nil, structural, fields)...)
	if len(problems) > 0 {
		return unknown, problems
	}
	rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
	problems, _ = rules.Validate(ctx, nil, structural, fields, nil, celconfig.RuntimeCELCostBudget)
	return unknown, problems
}
