package apply

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// DropPlaceholders removes from an object what its manifest only reserves for a controller to
// fill in: the rules of an aggregated ClusterRole, and CA bundles. exists says whether the cluster has the object.
func DropPlaceholders(object manifest.Object, exists bool) {
	dropAggregatedRules(object)
	if !object.Is(manifest.CRD, manifest.MutatingWebhooks, manifest.ValidatingWebhooks, manifest.APIService) {
		return
	}
	holders := []any{object.Object["spec"], manifest.Field(object.Object, "spec", "conversion", "webhook", "clientConfig")}
	for _, hook := range manifest.Items(object.Object, "webhooks") {
		holders = append(holders, hook["clientConfig"])
	}
	isInjected := exists && object.NeedsCertManager()
	for _, holder := range holders {
		fields, _ := holder.(map[string]any)
		bundle, _ := fields["caBundle"].(string)
		if isInjected || manifest.IsPlaceholderBundle(bundle) {
			delete(fields, "caBundle")
		}
	}
}

func dropAggregatedRules(object manifest.Object) {
	if object.Is(manifest.ClusterRole) && object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
}

// dropReplacedPlaceholders removes the placeholders that a controller or hook has since replaced. kubectl
// and Helm 3 would put them back, to be replaced again. What `kubectl edit` changed stays a conflict.
func dropReplacedPlaceholders(wanted, live *unstructured.Unstructured, options Options) {
	dropAggregatedRules(manifest.Of(wanted))
	paths := placeholderPaths(manifest.Of(wanted))
	if len(paths) == 0 {
		return
	}
	theirs := fieldsOf(live, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != options.FieldManager && entry.Manager != "kubectl-edit" && !slices.Contains(options.Overrule, entry.Manager)
	})
	for _, path := range paths {
		if theirs.Has(path) {
			removeField(wanted.Object, path)
		}
	}
}

// placeholderPaths returns the fields of an object that controllers commonly replace.
func placeholderPaths(object manifest.Object) []fieldpath.Path {
	var paths []fieldpath.Path
	add := func(path ...any) { paths = append(paths, fieldpath.MakePathOrDie(path...)) }
	switch {
	case object.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		for _, webhook := range manifest.Items(object.Object, "webhooks") {
			name, _ := webhook["name"].(string)
			key := fieldpath.KeyByFields("name", name)
			add("webhooks", key, "clientConfig", "caBundle")
			// A webhook that cannot answer yet is registered with Ignore, and made strict once it can.
			if webhook["failurePolicy"] == "Ignore" {
				add("webhooks", key, "failurePolicy")
			}
		}
	case object.Is(manifest.CRD):
		add("spec", "conversion", "webhook", "clientConfig", "caBundle")
	case object.Is(manifest.APIService):
		add("spec", "caBundle")
	case object.Is("Secret", "ConfigMap"):
		data, _ := object.Object["data"].(map[string]any)
		for key, value := range data {
			if value == nil || value == "" {
				add("data", key)
			}
		}
	}
	return paths
}

// removeField deletes the field at the end of a path.
func removeField(holder any, path fieldpath.Path) {
	switch holder := holder.(type) {
	case map[string]any:
		if len(path) == 1 {
			delete(holder, *path[0].FieldName)
		} else if path[0].FieldName != nil {
			removeField(holder[*path[0].FieldName], path[1:])
		}
	case []any:
		for _, i := range indexesOf(holder, path[0]) {
			removeField(holder[i], path[1:])
		}
	}
}
