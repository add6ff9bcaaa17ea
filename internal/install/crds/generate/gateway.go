package main

import (
	"maps"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Gateway API says in its fields' comments what controller-gen has no marker for.
const (
	experimentalTag = "<gateway:experimental>"
	addressTag      = "<gateway:validateIPAddress>"
)

var standardRuleTag = regexp.MustCompile(`<gateway:standard:validation:XValidation:message="(.*?)",rule="(.*?)">`)

// validAddress lets the value of an address be anything, unless its type is IPAddress.
const validAddress = `
- properties: {type: {enum: [IPAddress]}, value: {anyOf: [{format: ipv4}, {format: ipv6}]}}
- properties: {type: {not: {enum: [IPAddress]}}}
`

// toStandardChannel removes what is experimental. A test compares the result with the project's own manifests.
func toStandardChannel(crd *apiextensionsv1.CustomResourceDefinition) error {
	var address []apiextensionsv1.JSONSchemaProps
	if err := yaml.Unmarshal([]byte(validAddress), &address); err != nil {
		return err
	}
	followTags := func(schema *apiextensionsv1.JSONSchemaProps) {
		maps.DeleteFunc(schema.Properties, func(_ string, field apiextensionsv1.JSONSchemaProps) bool {
			return strings.Contains(field.Description, experimentalTag)
		})
		if strings.Contains(schema.Description, addressTag) {
			schema.Items.Schema.OneOf = address
		}
		for _, tag := range standardRuleTag.FindAllStringSubmatch(schema.Description, -1) {
			schema.XValidations = append(schema.XValidations, apiextensionsv1.ValidationRule{Message: tag[1], Rule: tag[2]})
		}
	}
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.Served = version.Served && !strings.Contains(version.Name, "alpha")
		walk(version.Schema.OpenAPIV3Schema, followTags)
	}
	return nil
}
