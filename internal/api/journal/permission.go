package journal

import (
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"
)

// Permission is what a request, or an authorization check within one, needed.
type Permission struct {
	Verb  string `json:"verb"`
	Group string `json:"group,omitempty"`
	// Resource includes the subresource. It is empty if URL is set.
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	URL       string `json:"url,omitempty"`
}

// Usage is a permission that a service account or user used, or was denied.
type Usage struct {
	Permission
	User   string    `json:"user"`
	Denied bool      `json:"denied,omitempty"`
	Last   time.Time `json:"last"`
}

// PermissionsIn breaks rules down into single permissions in a namespace. An empty namespace stands for all.
func PermissionsIn(rules []rbacv1.PolicyRule, namespace string) []Permission {
	// Each list of a broken-down rule has one item at most.
	only := func(list []string) string { return strings.Join(list, "") }
	var permissions []Permission
	for _, rule := range rules {
		for _, part := range rbacvalidation.BreakdownRule(rule) {
			permissions = append(permissions, Permission{
				Verb: only(part.Verbs), Group: only(part.APIGroups), Resource: only(part.Resources),
				Namespace: namespace, Name: only(part.ResourceNames), URL: only(part.NonResourceURLs),
			})
		}
	}
	return permissions
}
