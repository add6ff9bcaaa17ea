package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// childKind is one that an operator may make for a sample.
type childKind struct {
	apiVersion, kind, resource string
	isClusterScoped            bool
}

var usualChildKinds = []childKind{
	{apiVersion: "apps/v1", kind: "Deployment", resource: "deployments"},
	{apiVersion: "apps/v1", kind: "StatefulSet", resource: "statefulsets"},
	{apiVersion: "apps/v1", kind: "DaemonSet", resource: "daemonsets"},
	{apiVersion: "batch/v1", kind: "Job", resource: "jobs"},
	{apiVersion: "batch/v1", kind: "CronJob", resource: "cronjobs"},
	{apiVersion: "v1", kind: "Pod", resource: "pods"},
	{apiVersion: "v1", kind: "Service", resource: "services"},
	{apiVersion: "v1", kind: "ConfigMap", resource: "configmaps"},
	{apiVersion: "v1", kind: "Secret", resource: "secrets"},
}

var rarerChildKinds = []childKind{
	{apiVersion: "v1", kind: "ServiceAccount", resource: "serviceaccounts"},
	{apiVersion: "v1", kind: "PersistentVolumeClaim", resource: "persistentvolumeclaims"},
	{apiVersion: "v1", kind: "ResourceQuota", resource: "resourcequotas"},
	{apiVersion: "v1", kind: "LimitRange", resource: "limitranges"},
	{apiVersion: "v1", kind: "Namespace", resource: "namespaces", isClusterScoped: true},
	{apiVersion: "apps/v1", kind: "ReplicaSet", resource: "replicasets"},
	{apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", resource: "horizontalpodautoscalers"},
	{apiVersion: "networking.k8s.io/v1", kind: "Ingress", resource: "ingresses"},
	{apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", resource: "networkpolicies"},
	{apiVersion: "policy/v1", kind: "PodDisruptionBudget", resource: "poddisruptionbudgets"},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", resource: "roles"},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding", resource: "rolebindings"},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", resource: "clusterroles", isClusterScoped: true},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding", resource: "clusterrolebindings", isClusterScoped: true},
}

// traces returns expressions for the signs that a sample was reconciled: a status, a finalizer, or an object made for the sample.
func (x expectations) traces(o object, version any) []string {
	var traces []string
	if lookUp[any](version, "subresources", "status") != nil {
		// A default may give a status that nobody wrote.
		traces = append(traces, "metadata.managedFields[?subresource == 'status']")
	} else if o.Object["status"] == nil {
		traces = append(traces, "status")
	}
	if len(o.GetFinalizers()) == 0 {
		traces = append(traces, "metadata.finalizers")
	}
	for _, child := range x.childKinds(o) {
		traces = append(traces, x.madeFor(o, child))
	}
	return traces
}

// childKinds returns those that the operator may create for a sample.
func (x expectations) childKinds(o object) []childKind {
	kinds := usualChildKinds
	// With no status to go by, no sort of object may be missed.
	if !x.source.writesStatus {
		kinds = slices.Concat(kinds, rarerChildKinds, x.customKinds(o))
	}
	known := x.source.controllers[o.GetKind()]
	return slices.DeleteFunc(slices.Clone(kinds), func(child childKind) bool {
		// The roles are shared by all kinds, so a controller's own code says more.
		isLikely := slices.Contains(known.owns, child.kind) || len(known.owns) == 0 && !known.writesStatus
		group := schema.FromAPIVersionAndKind(child.apiVersion, child.kind).Group
		return !isLikely || !x.rules.allow(group, child.resource, "create")
	})
}

// customKinds returns those of the CRDs, but for the sample's own.
func (x expectations) customKinds(sample object) []childKind {
	var kinds []childKind
	for _, crd := range x.installed.crds() {
		spec := crd.Object["spec"]
		for _, version := range lookUp[[]any](spec, "versions") {
			if kind := lookUp[string](spec, "names", "kind"); kind != sample.GetKind() && lookUp[bool](version, "storage") {
				apiVersion := lookUp[string](spec, "group") + "/" + lookUp[string](version, "name")
				isClusterScoped := lookUp[string](spec, "scope") == "Cluster"
				kinds = append(kinds, childKind{apiVersion, kind, lookUp[string](spec, "names", "plural"), isClusterScoped})
			}
		}
	}
	return kinds
}

// madeFor returns an expression for the objects of a kind that the operator made for a sample.
func (x expectations) madeFor(o object, child childKind) string {
	crd, _ := x.installed.crdOf(o)
	isInNamespace := lookUp[string](crd.Object, "spec", "scope") != "Cluster" && !child.isClusterScoped
	list := fmt.Sprintf("x_k8s_list($client, '%s', '%s'", child.apiVersion, child.kind)
	if isInNamespace {
		list += ", metadata.namespace"
	}
	filter := fmt.Sprintf("metadata.ownerReferences[?name == '%s']", o.GetName())
	// An operator that sets no owners is known by what is new in the sample's namespace, or else by names.
	isNew := fmt.Sprintf("!contains(['%s'], metadata.name)", strings.Join(x.namesOf(child.kind), "', '"))
	switch {
	case !x.source.setsOwners && isInNamespace:
		filter = isNew
	case !x.source.setsOwners:
		filter = fmt.Sprintf("contains(metadata.name, '%s') && %s", o.GetName(), isNew)
	}
	return list + ").items[?" + filter + "]"
}

// namesOf returns the names of a kind's objects that are there without the operator.
func (x expectations) namesOf(kind string) []string {
	names := []string{"default", "kube-root-ca.crt"}
	for _, o := range slices.Concat(x.samples, x.installed) {
		if o.GetKind() == kind {
			names = append(names, o.GetName())
		}
	}
	return names
}
