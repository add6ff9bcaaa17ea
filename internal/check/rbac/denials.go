package rbac

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// describeDenials gives one line to all the denials that one rule would allow.
func describeDenials(denied []journal.Permission, grants []grant) []string {
	namespaces := map[journal.Permission]sets.Set[string]{}
	for _, permission := range denied {
		key := permission
		key.Namespace = ""
		// The object's name matters only where the permission is granted for other names.
		if !slices.ContainsFunc(grants, func(g grant) bool { return g.allowsForOtherName(permission) }) {
			key.Name = ""
		}
		if namespaces[key] == nil {
			namespaces[key] = sets.New[string]()
		}
		namespaces[key].Insert(permission.Namespace)
	}
	var lines []string
	for permission, where := range namespaces {
		target := permission.Resource + permission.URL
		lines = append(lines, fmt.Sprintf("%s %s %s; %s", permission.Verb, target, describeScope(where), Remedy(permission)))
	}
	slices.Sort(lines)
	return lines
}

func describeScope(namespaces sets.Set[string]) string {
	switch {
	case namespaces.Has(""):
		return "cluster-wide"
	case namespaces.Len() == 1:
		return "in " + sets.List(namespaces)[0]
	default:
		return fmt.Sprintf("in %d namespaces", namespaces.Len())
	}
}

// Remedy says which rule would grant a permission that was denied.
func Remedy(permission journal.Permission) string {
	remedy := "its role needs " + formatRule(asRule(permission))
	if permission.Verb == "escalate" || permission.Verb == "bind" {
		remedy += ", or all the permissions that it tried to grant"
	}
	return remedy
}
