package install

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// anyResource stands for resources whose names are not known yet.
const anyResource = "*"

// resourceSet holds the resources that requests can name. A subresource is written as in "pods/exec".
type resourceSet map[schema.GroupVersion][]string

// matches reports whether a rule of a webhook names any resource in the set.
func (s resourceSet) matches(rule admissionv1.Rule) bool {
	for version, resources := range s {
		if !listsOrAll(rule.APIGroups, version.Group) || !listsOrAll(rule.APIVersions, version.Version) {
			continue
		}
		for _, resource := range resources {
			if slices.ContainsFunc(rule.Resources, func(pattern string) bool { return resourceMatches(pattern, resource) }) {
				return true
			}
		}
	}
	return false
}

func listsOrAll(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

func resourceMatches(pattern, resource string) bool {
	if resource == anyResource {
		return true
	}
	wantedName, wantedPart, _ := strings.Cut(pattern, "/")
	name, part, _ := strings.Cut(resource, "/")
	return (wantedName == "*" || wantedName == name) && (wantedPart == "*" || wantedPart == part)
}

// addPlanned adds what the objects define, and the kinds that they expect an operator to define.
func (s resourceSet) addPlanned(objects []Object) {
	for _, object := range objects {
		switch version := object.GroupVersionKind().GroupVersion(); {
		case object.is(kindCRD):
			s.addDefinition(object)
		case !isBuiltIn(object) && s[version] == nil && !object.definedBy(objects):
			s[version] = []string{anyResource}
		}
	}
}

func (s resourceSet) addDefinition(crd Object) {
	plural := crd.text("spec", "names", "plural")
	// Even a version that is not served counts: the API server converts requests to the one that a rule names.
	for _, entry := range items(crd.Object, "spec", "versions") {
		name, _ := entry["name"].(string)
		version := schema.GroupVersion{Group: crd.text("spec", "group"), Version: name}
		s[version] = append(s[version], plural, plural+"/status", plural+"/scale")
	}
}

// versionsInUse returns those of a CRD that are served, or in which objects are or were stored.
func versionsInUse(crd Object) []string {
	names, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	for _, version := range items(crd.Object, "spec", "versions") {
		name, _ := version["name"].(string)
		if (version["served"] == true || version["storage"] == true) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// expectedResources returns those that the cluster serves, or will once the plan is installed.
func (r *rollout) expectedResources(ctx context.Context) (resourceSet, error) {
	resources := resourceSet{}
	_, lists, err := r.Client.Typed.Discovery().ServerGroupsAndResourcesWithContext(ctx)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for version := range partial.Groups {
			resources[version] = []string{anyResource}
		}
	} else if err != nil {
		return nil, err
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			resources[version] = append(resources[version], resource.Name)
		}
	}
	resources.addPlanned(r.plan.all())
	return resources, nil
}

// whyNeverCalled says why no request can reach one of an object's webhooks, or nothing if some can.
func whyNeverCalled(object Object, hook webhook, resources resourceSet) string {
	switch {
	case object.is(kindCRD) && len(versionsInUse(object)) < 2:
		return "the CRD has only one version in use"
	case object.is(kindCRD) || slices.ContainsFunc(hook.rules, resources.matches):
		return ""
	case len(hook.rules) == 0:
		return "it has no rules"
	}
	return "its rules name no resource that the cluster serves"
}
