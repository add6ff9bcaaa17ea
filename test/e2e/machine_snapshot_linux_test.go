//go:build machine

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/kube"
)

// objectsByName has the objects of a differential case by "Kind/name".
type objectsByName map[string]map[string]any

// comparedKinds are listed for each case that names them. Kustomize's generators make the first two.
var comparedKinds = []string{
	"v1 ConfigMap", "v1 Secret", "v1 Service", "v1 ServiceAccount", "v1 PersistentVolumeClaim", "v1 Namespace",
	"apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "batch/v1 Job", "batch/v1 CronJob",
	"rbac.authorization.k8s.io/v1 Role", "rbac.authorization.k8s.io/v1 RoleBinding",
	"rbac.authorization.k8s.io/v1 ClusterRole", "rbac.authorization.k8s.io/v1 ClusterRoleBinding",
	"autoscaling/v2 HorizontalPodAutoscaler", "policy/v1 PodDisruptionBudget", "networking.k8s.io/v1 NetworkPolicy",
	"admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", "apiextensions.k8s.io/v1 CustomResourceDefinition",
	"example.com/v1 Widget",
}

// incomparable are the keys that the cluster fills in anew for each object, and the tools' own notes.
var incomparable = []string{
	"managedFields", "uid", "resourceVersion", "generation", "creationTimestamp", "clusterIPs", "nodePort",
	"controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name",
	"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation",
	"kubectl.kubernetes.io/last-applied-configuration", "seatrial/revision",
}

var allocatedAddress = regexp.MustCompile(`^[\d.]+$`)

// objectsOf returns what is in a case's namespace, and the cluster-wide objects that are named "CASE.…" or "….CASE.…".
func (p peerCluster) objectsOf(t *testing.T, c differentialCase) []kube.Stored {
	text := string(txtar.Format(c.archive))
	var found []kube.Stored
	for i, entry := range comparedKinds {
		version, kind, _ := strings.Cut(entry, " ")
		if i >= 2 && !strings.Contains(text, kind) {
			continue
		}
		mapping := must(p.client.Mapping(t.Context(), schema.FromAPIVersionAndKind(version, kind)))
		for _, object := range must(p.client.Resource(mapping, c.name).List(t.Context(), metav1.ListOptions{})).Items {
			name := object.GetName()
			isOthers := !kube.Namespaced(mapping) && !strings.HasPrefix(name, c.name+".") && !strings.Contains(name, "."+c.name+".")
			isAutomatic := name == "default" || name == "kube-root-ca.crt"
			if !isOthers && !isAutomatic {
				found = append(found, kube.Stored{Unstructured: &object, Resource: mapping.Resource})
			}
		}
	}
	return found
}

func (p peerCluster) snapshot(t *testing.T, c differentialCase) objectsByName {
	objects := objectsByName{}
	for _, object := range p.objectsOf(t, c) {
		if object.GetDeletionTimestamp() != nil || object.GetLabels()["owner"] == "helm" {
			continue
		}
		if prefix := object.GetGenerateName(); prefix != "" {
			object.SetName(prefix + "*")
		}
		delete(object.Object, "status")
		if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); allocatedAddress.MatchString(address) {
			unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		}
		dropIncomparable(object.Object)
		objects[object.GetKind()+"/"+object.GetName()] = object.Object
	}
	return objects
}

func dropIncomparable(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropIncomparable(item)
		}
	case map[string]any:
		for key, child := range value {
			dropIncomparable(child)
			inner, isMap := child.(map[string]any)
			if slices.Contains(incomparable, key) || key == "annotations" && isMap && len(inner) == 0 {
				delete(value, key)
			}
		}
	}
}

// deleteLeftovers lets seatrial start as the peer did.
func (p peerCluster) deleteLeftovers(t *testing.T, c differentialCase) {
	for _, object := range p.objectsOf(t, c) {
		if err := p.client.Delete(t.Context(), object, metav1.DeletePropagationBackground); err != nil {
			t.Fatal(err)
		}
		if err := p.client.AwaitDeletion(t.Context(), object, nil); err != nil {
			t.Fatal(err)
		}
	}
}
