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

// Unclaimed reports whether no controller of the cluster's is there for an Ingress.
// Manifests that name a class, such as nginx, then work without it.
func Unclaimed(object *networkingv1.Ingress, classes []string) bool {
	class := ptr.Deref(object.Spec.IngressClassName, object.Annotations[classAnnotation])
	return len(classes) == 0 || class != "" && !slices.Contains(classes, class)
}

// route is where a request goes.
type route struct {
	namespace string
	backend   networkingv1.IngressBackend
	// rank orders routes by host, then by the length of the path, then by exactness.
	rank [3]int
}

// hostRank is 0 for a pattern that does not match. A wildcard stands for one label.
func hostRank(pattern, host string) int {
	switch _, parent, _ := strings.Cut(host, "."); pattern {
	case "":
		return 1
	case "*." + parent:
		return 2
	case host:
		return 3
	}
	return 0
}

// pathRank compares whole elements, so that /a matches /a/b and not /ab.
func pathRank(rule networkingv1.HTTPIngressPath, path string) (length, exact int, matches bool) {
	prefix := strings.TrimSuffix(rule.Path, "/")
	if ptr.Deref(rule.PathType, "") == networkingv1.PathTypeExact {
		return len(prefix), 1, path == rule.Path
	}
	return len(prefix), 0, path == prefix || strings.HasPrefix(path, prefix+"/")
}

// choose prefers the earlier of two equal routes, and a default backend last.
func choose(all []networkingv1.Ingress, host, path string) (best route, found bool) {
	offer := func(candidate route) {
		if !found || slices.Compare(candidate.rank[:], best.rank[:]) > 0 {
			best, found = candidate, true
		}
	}
	for _, object := range all {
		ownHost := 0
		for _, rule := range object.Spec.Rules {
			byHost := hostRank(rule.Host, host)
			if ownHost = max(ownHost, byHost); byHost == 0 || rule.HTTP == nil {
				continue
			}
			for _, entry := range rule.HTTP.Paths {
				if length, exact, matches := pathRank(entry, path); matches {
					offer(route{object.Namespace, entry.Backend, [3]int{byHost, length, exact}})
				}
			}
		}
		if object.Spec.DefaultBackend != nil {
			// One that serves other hosts comes after one that has no rules.
			offer(route{object.Namespace, *object.Spec.DefaultBackend, [3]int{0, ownHost, -len(object.Spec.Rules)}})
		}
	}
	return best, found
}

// certificateFor names the Secret that serves a host.
func certificateFor(all []networkingv1.Ingress, host string) (secret types.NamespacedName) {
	best := 0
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
