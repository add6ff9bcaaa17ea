package evidence

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	certManagerGroup = "cert-manager.io"
	// maxOwners ends a cycle of owner references.
	maxOwners = 10
)

func isCustom(object kube.Stored) bool { return isCustomGroup(object.Resource.Group) }

func isCustomGroup(group string) bool {
	return !scheme.Scheme.IsGroupRegistered(group) && group != "apiextensions.k8s.io" && group != "apiregistration.k8s.io"
}

// builtInKind is empty for a custom resource, which may have the same kind as one of Kubernetes.
func builtInKind(object kube.Stored) string {
	if isCustom(object) {
		return ""
	}
	return object.GetKind()
}

// dependentsOf returns the objects that name one as their owner.
func (q *inquiry) dependentsOf(ctx context.Context, owner kube.Stored) []kube.Stored {
	if owner.GetNamespace() == "" && !isCustom(owner) {
		return nil
	}
	return filter(q.contentsOf(ctx, owner.GetNamespace()), func(o kube.Stored) bool { return isOwnedBy(o, owner) })
}

func isOwnedBy(object, owner kube.Stored) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() })
}

// concernedDependents is dependentsOf, except where the failing object differs only in list items that are
// picked by name. If each of those names is carried by some dependent, the others are left out.
func (q *inquiry) concernedDependents(ctx context.Context, owner kube.Stored) []kube.Stored {
	all := q.dependentsOf(ctx, owner)
	if owner.Resource.GroupResource() != q.Subject.Resource.GroupResource() {
		return all
	}
	var concerned []kube.Stored
	for _, name := range q.pickedNames() {
		carriers := filter(all, func(o kube.Stored) bool {
			suffix := strings.TrimPrefix(o.GetName(), owner.GetName()+"-")
			return strings.Contains("-"+suffix+"-", "-"+name+"-")
		})
		if len(carriers) == 0 {
			return all
		}
		concerned = append(concerned, carriers...)
	}
	if len(concerned) == 0 {
		return all
	}
	return concerned
}

// ownersOf returns an object's owners and then theirs.
func (q *inquiry) ownersOf(ctx context.Context, object kube.Stored) []kube.Stored {
	line := []kube.Stored{object}
	for i := 0; i < len(line) && i < maxOwners; i++ {
		for _, reference := range line[i].GetOwnerReferences() {
			mapping, err := q.Client.Mapping(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
			if err != nil {
				continue
			}
			owner, err := q.Client.Resource(mapping, object.GetNamespace()).Get(ctx, reference.Name, metav1.GetOptions{})
			if err == nil && owner.GetUID() == reference.UID {
				line = append(line, kube.Stored{Unstructured: owner, Resource: mapping.Resource})
			}
		}
	}
	return line[1:]
}

// reference is a name in a spec. kind is the field's own word for what it names, in lower case,
// such as "claim" for claimName or "tlssecret" for tlsSecretRef.
type reference struct{ kind, name string }

func (r reference) mayBeOfKind(kind string) bool {
	kind = strings.ToLower(kind)
	return strings.HasSuffix(r.kind, kind) || r.kind == "claim" && kind == "persistentvolumeclaim"
}

// referencesIn follows Kubernetes' API conventions: fooName, and fooRef or foo with a name and maybe a kind.
func referencesIn(key string, value any) []reference {
	var found []reference
	switch value := value.(type) {
	case string:
		if kind, isName := strings.CutSuffix(key, "Name"); isName {
			found = append(found, reference{kind: strings.ToLower(kind), name: value})
		}
	case []any:
		for _, item := range value {
			found = append(found, referencesIn(strings.TrimSuffix(key, "s"), item)...)
		}
	case map[string]any:
		if name, hasName := value["name"].(string); hasName {
			kind, _ := value["kind"].(string)
			kind = cmp.Or(kind, strings.TrimSuffix(strings.TrimSuffix(key, "Ref"), "Key"))
			found = append(found, reference{kind: strings.ToLower(kind), name: name})
		}
		for _, field := range slices.Sorted(maps.Keys(value)) {
			found = append(found, referencesIn(field, value[field])...)
		}
	}
	return found
}

// referencesOf returns the objects that a spec names. A Secret that is missing stands for the Certificate that is to make it.
func (q *inquiry) referencesOf(ctx context.Context, object kube.Stored) []kube.Stored {
	var found []kube.Stored
	namespace := object.GetNamespace()
	for _, r := range referencesIn("spec", object.Object["spec"]) {
		if r.kind == "clusterissuer" {
			resource := schema.GroupVersionResource{Group: certManagerGroup, Version: "v1", Resource: "clusterissuers"}
			issuers, _ := q.selected(ctx, kube.Query{Resource: resource, Name: r.name})
			found = append(found, issuers...)
			continue
		}
		if namespace == "" {
			continue
		}
		named := filter(q.contentsOf(ctx, namespace), func(o kube.Stored) bool {
			return o.GetName() == r.name && r.mayBeOfKind(o.GetKind())
		})
		if len(named) == 0 && r.mayBeOfKind("Secret") {
			named = q.certificatesFor(ctx, namespace, r.name)
		}
		found = append(found, named...)
	}
	return found
}

func (q *inquiry) certificatesFor(ctx context.Context, namespace, secret string) []kube.Stored {
	return filter(q.contentsOf(ctx, namespace), func(o kube.Stored) bool {
		return o.Resource.Group == certManagerGroup && text(o, "spec", "secretName") == secret
	})
}

// makersOf returns the objects whose spec says that they make the absent one.
func (q *inquiry) makersOf(ctx context.Context, absent kube.Query) []kube.Stored {
	switch absent.Resource.GroupResource().String() {
	case "secrets":
		if absent.Name != "" {
			return q.certificatesFor(ctx, absent.Namespace, absent.Name)
		}
	case "pods":
		selector, err := labels.Parse(absent.Labels)
		if err != nil {
			return nil
		}
		return filter(q.contentsOf(ctx, absent.Namespace), func(o kube.Stored) bool {
			return makesPods(o, selector) && (absent.Name == "" || strings.HasPrefix(absent.Name, o.GetName()+"-"))
		})
	}
	return nil
}

func makesPods(object kube.Stored, selector labels.Selector) bool {
	_, hasTemplate, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
	podLabels, _, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "labels")
	return hasTemplate && !isCustom(object) && selector.Matches(labels.Set(podLabels))
}

func text(object kube.Stored, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func number(object kube.Stored, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}
