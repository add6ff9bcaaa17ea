package rbac

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// roleID names a Role or a ClusterRole.
type roleID struct{ kind, namespace, name string }

func (id roleID) String() string { return id.kind + " " + path.Join(id.namespace, id.name) }

// grant is a role, as it is bound to one subject.
type grant struct {
	roleID
	rules []rbacv1.PolicyRule
	// boundIn has the namespaces in which it is bound; "" stands for all.
	boundIn []string
	// shared says that others have the role too, or that Kubernetes maintains it.
	shared bool
}

// appliesTo reports whether the role is bound where the permission was needed.
func (g grant) appliesTo(permission journal.Permission) bool {
	return slices.Contains(g.boundIn, "") || permission.URL == "" && slices.Contains(g.boundIn, permission.Namespace)
}

// allowsForOtherName reports whether the role would allow the permission but for its resourceNames.
func (g grant) allowsForOtherName(permission journal.Permission) bool {
	return g.appliesTo(permission) && slices.ContainsFunc(journal.PermissionsIn(g.rules, ""), func(granted journal.Permission) bool {
		named := granted.Name != ""
		granted.Name = ""
		return named && covers(granted, permission)
	})
}

// policy is a cluster's RBAC objects.
type policy struct {
	// bindings has each ClusterRoleBinding as a RoleBinding with no namespace.
	bindings []rbacv1.RoleBinding
	// roles are not bound anywhere yet.
	roles map[roleID]grant
}

func readPolicy(ctx context.Context, client kubernetes.Interface) (policy, error) {
	api, all := client.RbacV1(), metav1.ListOptions{}
	roles, err := api.Roles("").List(ctx, all)
	if err != nil {
		return policy{}, err
	}
	clusterRoles, err := api.ClusterRoles().List(ctx, all)
	if err != nil {
		return policy{}, err
	}
	bindings, err := api.RoleBindings("").List(ctx, all)
	if err != nil {
		return policy{}, err
	}
	clusterBindings, err := api.ClusterRoleBindings().List(ctx, all)
	if err != nil {
		return policy{}, err
	}
	p := policy{bindings: bindings.Items, roles: map[roleID]grant{}}
	for _, binding := range clusterBindings.Items {
		p.bindings = append(p.bindings, rbacv1.RoleBinding(binding))
	}
	for _, role := range roles.Items {
		id := roleID{"Role", role.Namespace, role.Name}
		p.roles[id] = grant{roleID: id, rules: role.Rules, shared: isBuiltIn(role.ObjectMeta)}
	}
	for _, role := range clusterRoles.Items {
		id := roleID{"ClusterRole", "", role.Name}
		p.roles[id] = grant{roleID: id, rules: role.Rules, shared: isBuiltIn(role.ObjectMeta) || role.AggregationRule != nil}
	}
	return p, nil
}

func isBuiltIn(object metav1.ObjectMeta) bool {
	return object.Labels["kubernetes.io/bootstrapping"] != ""
}

// grantsTo returns the roles that are bound to the subject or its groups, sorted by name.
func (p policy) grantsTo(s subject) []grant {
	roles := maps.Clone(p.roles)
	for _, binding := range p.bindings {
		id := roleOf(binding)
		role, exists := roles[id]
		if !exists {
			continue
		}
		for _, bound := range binding.Subjects {
			isSubject := usernameOf(bound, binding) == s.username
			if isSubject || bound.Kind == rbacv1.GroupKind && s.isIn(bound.Name, binding) {
				role.boundIn = append(role.boundIn, binding.Namespace)
			}
			role.shared = role.shared || !isSubject
		}
		roles[id] = role
	}
	grants := slices.SortedFunc(maps.Values(roles), func(a, b grant) int { return cmp.Compare(a.String(), b.String()) })
	return slices.DeleteFunc(grants, func(g grant) bool { return len(g.boundIn) == 0 })
}

// isIn reports whether a binding to a group counts as the subject's. What Kubernetes itself
// grants to everyone, such as discovery, does not.
func (s subject) isIn(group string, binding rbacv1.RoleBinding) bool {
	_, isAccount := journal.Account(s.username)
	if group == user.AllAuthenticated || group == serviceaccount.AllServiceAccountsGroup && isAccount {
		return !isBuiltIn(binding.ObjectMeta)
	}
	return slices.Contains(s.groups, group)
}

func roleOf(binding rbacv1.RoleBinding) roleID {
	if binding.RoleRef.Kind == "Role" {
		return roleID{"Role", binding.Namespace, binding.RoleRef.Name}
	}
	return roleID{binding.RoleRef.Kind, "", binding.RoleRef.Name}
}

// usernameOf is empty for a group.
func usernameOf(bound rbacv1.Subject, binding rbacv1.RoleBinding) string {
	switch bound.Kind {
	case rbacv1.GroupKind:
		return ""
	case rbacv1.ServiceAccountKind:
		return serviceaccount.MakeUsername(cmp.Or(bound.Namespace, binding.Namespace), bound.Name)
	default:
		return bound.Name
	}
}
