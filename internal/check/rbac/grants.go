package rbac

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/seatrial/seatrial/internal/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

// grant is a role, as one subject has it.
type grant struct {
	kind string
	role metav1.ObjectMeta
	// namespaces are where it is bound; "" stands for all.
	namespaces []string
	rules      []rbacv1.PolicyRule
	// shared says that others have the role too, or that it is Kubernetes' own.
	shared bool
}

func (g grant) String() string { return g.kind + " " + path.Join(g.role.Namespace, g.role.Name) }

func (g grant) reaches(right journal.Right) bool {
	return slices.Contains(g.namespaces, "") || slices.Contains(g.namespaces, right.Namespace) && right.URL == ""
}

func (g grant) allowsByOtherName(right journal.Right) bool {
	return g.reaches(right) && slices.ContainsFunc(journal.RightsIn(g.rules, ""), func(granted journal.Right) bool {
		named := granted.Name != ""
		granted.Name = ""
		return named && covers(granted, right)
	})
}

func covers(granted, used journal.Right) bool {
	covered, _ := rbacvalidation.Covers([]rbacv1.PolicyRule{asRule(granted)}, []rbacv1.PolicyRule{asRule(used)})
	return covered
}

func asRule(right journal.Right) rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{Verbs: []string{right.Verb}}
	if right.URL != "" {
		rule.NonResourceURLs = []string{right.URL}
		return rule
	}
	if rule.APIGroups, rule.Resources = []string{right.Group}, []string{right.Resource}; right.Name != "" {
		rule.ResourceNames = []string{right.Name}
	}
	return rule
}

// policy has cluster-wide bindings as those of no namespace.
type policy struct {
	bindings []rbacv1.RoleBinding
	roles    map[string]grant
}

func readPolicy(ctx context.Context, client *kube.Client) (policy, error) {
	api, all := client.Typed.RbacV1(), metav1.ListOptions{}
	roles, rolesErr := api.Roles("").List(ctx, all)
	bindings, bindingsErr := api.RoleBindings("").List(ctx, all)
	clusterRoles, clusterRolesErr := api.ClusterRoles().List(ctx, all)
	clusterBindings, err := api.ClusterRoleBindings().List(ctx, all)
	if err = errors.Join(rolesErr, bindingsErr, clusterRolesErr, err); err != nil {
		return policy{}, err
	}
	p := policy{bindings: bindings.Items, roles: map[string]grant{}}
	for _, binding := range clusterBindings.Items {
		p.bindings = append(p.bindings, rbacv1.RoleBinding(binding))
	}
	add := func(kind string, names metav1.ObjectMeta, rules []rbacv1.PolicyRule, aggregated bool) {
		role := grant{kind: kind, role: metav1.ObjectMeta{Namespace: names.Namespace, Name: names.Name}, rules: rules, shared: aggregated || names.Labels["kubernetes.io/bootstrapping"] != ""}
		p.roles[role.String()] = role
	}
	for _, role := range roles.Items {
		add("Role", role.ObjectMeta, role.Rules, false)
	}
	for _, role := range clusterRoles.Items {
		add("ClusterRole", role.ObjectMeta, role.Rules, role.AggregationRule != nil)
	}
	return p, nil
}

// grantsTo leaves out what every account or user has.
func (p policy) grantsTo(subject Subject) []grant {
	held := maps.Clone(p.roles)
	for _, binding := range p.bindings {
		key := binding.RoleRef.Kind + " " + binding.RoleRef.Name
		if binding.RoleRef.Kind == "Role" {
			key = "Role " + binding.Namespace + "/" + binding.RoleRef.Name
		}
		role, exists := held[key]
		for _, bound := range binding.Subjects {
			if bound.Kind == rbacv1.ServiceAccountKind {
				bound.Name = serviceaccount.MakeUsername(cmp.Or(bound.Namespace, binding.Namespace), bound.Name)
			}
			own := bound.Kind != rbacv1.GroupKind && bound.Name == subject.User
			if role.shared = role.shared || !own; own || bound.Kind == rbacv1.GroupKind && slices.Contains(subject.Groups, bound.Name) {
				role.namespaces = append(role.namespaces, binding.Namespace)
			}
		}
		if exists {
			held[key] = role
		}
	}
	var grants []grant
	for _, key := range slices.Sorted(maps.Keys(held)) {
		if len(held[key].namespaces) > 0 {
			grants = append(grants, held[key])
		}
	}
	return grants
}
