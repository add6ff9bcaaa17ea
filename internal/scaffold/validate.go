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

// checked is a custom resource that has been through its CRD's schema.
type checked struct {
	// known is the resource without the unknown fields, which a strict apply would refuse.
	known    object
	unknown  []string
	problems field.ErrorList
}

// validate does with a custom resource what the API server does before it stores one.
func validate(ctx context.Context, resource object, version any) checked {
	result := checked{known: resource}
	for _, message := range names.IsDNS1123Subdomain(resource.GetName()) {
		result.problems = append(result.problems, field.Invalid(field.NewPath("metadata", "name"), resource.GetName(), message))
	}
	structural, validator, err := schemaOf(version)
	// The cluster has a better message for a schema that cannot be read.
	if err != nil || structural.Type == "" {
		return result
	}
	result.known.Unstructured = resource.DeepCopy()
	options := schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	result.unknown = pruning.PruneWithOptions(result.known.Object, structural, true, options)

	stored := result.known.DeepCopy().Object
	if lookUp[any](version, "subresources", "status") != nil {
		delete(stored, "status")
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, structural)
	defaulting.Default(stored, structural)
	result.problems = append(result.problems, validation.ValidateCustomResource(nil, stored, validator)...)
	result.problems = append(result.problems, listtype.ValidateListSetsAndMaps(nil, structural, stored)...)
	if len(result.problems) == 0 {
		rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
		result.problems, _ = rules.Validate(ctx, nil, structural, stored, nil, celconfig.RuntimeCELCostBudget)
	}
	return result
}

func schemaOf(version any) (*schema.Structural, validation.SchemaValidator, error) {
	var written apiextensionsv1.JSONSchemaProps
	fields := lookUp[map[string]any](version, "schema", "openAPIV3Schema")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written); err != nil {
		return nil, nil, err
	}
	var properties apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &properties, nil); err != nil {
		return nil, nil, err
	}
	structural, err := schema.NewStructural(&properties)
	if err != nil {
		return nil, nil, err
	}
	validator, _, err := validation.NewSchemaValidator(&properties)
	return structural, validator, err
}
