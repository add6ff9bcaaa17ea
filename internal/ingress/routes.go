// Package ingress serves a cluster's Ingress objects, from inside the embedded
// cluster or from the user's machine.
package ingress

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

const classAnnotation = "kubernetes.io/ingress.class"

// HasNoController reports whether none of the cluster's IngressClasses can be responsible for an Ingress.
// seatrial serves such an Ingress, so that manifests which name a class such as nginx work without it.
func HasNoController(object *networkingv1.Ingress, classes []string) bool {
	class := ptr.Deref(object.Spec.IngressClassName, object.Annotations[classAnnotation])
	return len(classes) == 0 || class != "" && !slices.Contains(classes, class)
}

// route is where a request goes.
type route struct {
	namespace string
	backend   networkingv1.IngressBackend
	// rank is compared element by element, and the highest wins. For a rule it is the rank of
	// the host, the length of the path, and 1 if the path is exact. For a default backend it starts with 0.
	rank [3]int
}

// How closely a pattern matches a host.
const (
	noMatch = iota
	anyHost
	wildcardHost
	exactHost
)

// hostRank returns one of the constants above. A wildcard stands for exactly one label.
func hostRank(pattern, host string) int {
	_, parent, _ := strings.Cut(host, ".")
	switch pattern {
	case "":
		return anyHost
	case "*." + parent:
		return wildcardHost
	case host:
		return exactHost
	}
	return noMatch
}

// pathRank compares whole elements, so that /a matches /a/b and not /ab.
func pathRank(rule networkingv1.HTTPIngressPath, path string) (length, exact int, matches bool) {
	prefix := strings.TrimSuffix(rule.Path, "/")
	if ptr.Deref(rule.PathType, "") == networkingv1.PathTypeExact {
		return len(prefix), 1, path == rule.Path
	}
	return len(prefix), 0, path == prefix || strings.HasPrefix(path, prefix+"/")
}

// choose returns the route that matches a request most closely, and the earlier of two equal ones.
func choose(all []networkingv1.Ingress, host, path string) (route, bool) {
	var candidates []route
	for _, object := range all {
		candidates = append(candidates, matchingRoutes(object, host, path)...)
	}
	if len(candidates) == 0 {
		return route{}, false
	}
	return slices.MaxFunc(candidates, func(a, b route) int { return slices.Compare(a.rank[:], b.rank[:]) }), true
}

func matchingRoutes(object networkingv1.Ingress, host, path string) []route {
	var routes []route
	bestHost := noMatch
	for _, rule := range object.Spec.Rules {
		byHost := hostRank(rule.Host, host)
		bestHost = max(bestHost, byHost)
		if byHost == noMatch || rule.HTTP == nil {
			continue
		}
		for _, entry := range rule.HTTP.Paths {
			if length, exact, matches := pathRank(entry, path); matches {
				routes = append(routes, route{namespace: object.Namespace, backend: entry.Backend, rank: [3]int{byHost, length, exact}})
			}
		}
	}
	if backend := object.Spec.DefaultBackend; backend != nil {
		// Among default backends, that of an Ingress for this host comes first, then
		// that of an Ingress with no rules, and last that of an Ingress for other hosts.
		rank := [3]int{noMatch, bestHost, -len(object.Spec.Rules)}
		routes = append(routes, route{namespace: object.Namespace, backend: *backend, rank: rank})
	}
	return routes
}

// certificateFor returns the Secret that has the certificate for a host, or an empty name.
func certificateFor(all []networkingv1.Ingress, host string) types.NamespacedName {
	var secret types.NamespacedName
	best := noMatch
	for _, object := range all {
		for _, entry := range object.Spec.TLS {
			patterns := entry.Hosts
			if len(patterns) == 0 {
				patterns = []string{""}
			}
			for _, pattern := range patterns {
				if rank := hostRank(pattern, host); rank > best && entry.SecretName != "" {
					best, secret = rank, types.NamespacedName{Namespace: object.Namespace, Name: entry.SecretName}
				}
			}
		}
	}
	return secret
}
