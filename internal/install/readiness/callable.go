package readiness

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// anyResource stands for resources whose names are not known yet.
const anyResource = "*"

// resourceSet holds the resources that requests can name. A subresource is written as in "pods/exec".
type resourceSet map[schema.GroupVersion][]string

// matches reports whether a rule of a webhook names any resource in the set.
func (s resourceSet) matches(rule admissionv1.Rule) bool {
	for groupVersion, resources := range s {
		if !manifest.RuleLists(rule.APIGroups, groupVersion.Group) || !manifest.RuleLists(rule.APIVersions, groupVersion.Version) {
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

func resourceMatches(pattern, resource string) bool {
	if resource == anyResource {
		return true
	}
	wantedName, wantedSubresource, _ := strings.Cut(pattern, "/")
	name, subresource, _ := strings.Cut(resource, "/")
	return (wantedName == "*" || wantedName == name) && (wantedSubresource == "*" || wantedSubresource == subresource)
}

// addPlanned adds what the objects define, and the kinds that they expect an operator to define.
func (s resourceSet) addPlanned(objects []manifest.Object) {
	for _, object := range objects {
		// Even a version that is not served counts: the API server converts requests to the one that a rule names.
		for _, defined := range object.CRDVersions() {
			groupVersion, plural := defined.Resource.GroupVersion(), defined.Resource.Resource
			s[groupVersion] = append(s[groupVersion], plural, plural+"/status", plural+"/scale")
		}
		groupVersion := object.GroupVersionKind().GroupVersion()
		if object.IsCustom() && s[groupVersion] == nil && !object.DefinedBy(objects) {
			s[groupVersion] = []string{anyResource}
		}
	}
}

// expectedResources returns those that the cluster serves, or will once the plan is installed.
func (w *Waiter) expectedResources(ctx context.Context) (resourceSet, error) {
	resources := resourceSet{}
	_, lists, err := w.Scope.Client.Typed.Discovery().ServerGroupsAndResourcesWithContext(ctx)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for groupVersion := range partial.Groups {
			resources[groupVersion] = []string{anyResource}
		}
	} else if err != nil {
		return nil, err
	}
	for _, list := range lists {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			resources[groupVersion] = append(resources[groupVersion], resource.Name)
		}
	}
	resources.addPlanned(w.Plan.Objects())
	return resources, nil
}

// whyNeverCalled says why no request can reach one of an object's webhooks, or returns "" if some can.
func whyNeverCalled(object manifest.Object, hook manifest.Webhook, resources resourceSet) string {
	switch {
	case object.Is(manifest.CRD) && len(versionsInUse(object)) < 2:
		return "the CRD has only one version in use"
	case object.Is(manifest.CRD) || slices.ContainsFunc(hook.Rules, resources.matches):
		return ""
	case len(hook.Rules) == 0:
		return "it has no rules"
	}
	return "its rules name no resource that the cluster serves"
}

// versionsInUse returns the versions of a CRD that are served, or in which objects are or were stored.
func versionsInUse(crd manifest.Object) []string {
	names, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	for _, defined := range crd.CRDVersions() {
		if (defined.Served || defined.Storage) && !slices.Contains(names, defined.Kind.Version) {
			names = append(names, defined.Kind.Version)
		}
	}
	return names
}
