package users

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const effectLimit = time.Minute

// awaitRoles returns once a user's roles are in effect. It asks as the user, since the authorizer's view lags behind what is stored.
func (m *Maker) awaitRoles(ctx context.Context, user config.User, credential Credential) error {
	client, err := m.Admin.As([]byte(credential.Kubeconfig))
	if err != nil {
		return err
	}
	ctx, cancel := loadaware.WithTimeoutCause(ctx, effectLimit, fmt.Errorf("it did not take effect within %s", effectLimit))
	defer cancel()
	for _, role := range user.Roles {
		wanted, err := m.rulesOf(ctx, role)
		if err != nil {
			return err
		}
		// In a namespace that does not exist, only cluster-wide roles count.
		if err := awaitRules(ctx, client, cmp.Or(role.Namespace, m.Owner+"-nowhere"), wanted); err != nil {
			return fmt.Errorf("%s: the role of %s: %w", role.At, user.Name, err)
		}
	}
	return nil
}

func awaitRules(ctx context.Context, client *kube.Client, namespace string, wanted []rbacv1.PolicyRule) error {
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	return kube.Poll(ctx, func() (bool, error) {
		answer, err := client.Typed.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, review, metav1.CreateOptions{})
		if apierrors.IsUnauthorized(err) || kube.Transient(err) {
			return false, nil // A new account takes a moment to be known.
		}
		if err != nil {
			return false, err
		}
		covered, _ := rbacvalidation.Covers(asRules(answer.Status), wanted)
		return covered, nil
	})
}

func asRules(status authorizationv1.SubjectRulesReviewStatus) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, rule := range status.ResourceRules {
		rules = append(rules, rbacv1.PolicyRule{
			Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
		})
	}
	for _, rule := range status.NonResourceRules {
		rules = append(rules, rbacv1.PolicyRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
	}
	return rules
}

// rulesOf returns what a role grants: its own rules, or those of the Role or ClusterRole that it names.
func (m *Maker) rulesOf(ctx context.Context, role config.Role) ([]rbacv1.PolicyRule, error) {
	if len(role.Rules) > 0 {
		return rulesIn(role.Namespace, []config.Role{role}), nil
	}
	known, err := m.rulesByName(ctx, role)
	if err != nil {
		return nil, err
	}
	kind, name := namedRole(role)
	rules, found := known[name]
	if !found {
		advice := cmp.Or(input.Suggest(name, slices.Sorted(maps.Keys(known))), "; add the component that defines it")
		return nil, input.Errorf(role.At, "the cluster has no %s %q%s", kind, name, advice)
	}
	return rules, nil
}

// rulesByName lists the Roles of a role's namespace if it names a Role, and otherwise the ClusterRoles.
func (m *Maker) rulesByName(ctx context.Context, role config.Role) (map[string][]rbacv1.PolicyRule, error) {
	known := map[string][]rbacv1.PolicyRule{}
	if role.Role != "" {
		list, err := m.Admin.Typed.RbacV1().Roles(role.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, found := range list.Items {
			known[found.Name] = found.Rules
		}
		return known, nil
	}
	list, err := m.Admin.Typed.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, found := range list.Items {
		known[found.Name] = aggregate(found, list.Items, map[string]bool{})
	}
	return known, nil
}

// aggregate returns the rules that a role such as "view" will have, once its
// controller has caught up with a new cluster or component.
func aggregate(role rbacv1.ClusterRole, all []rbacv1.ClusterRole, seen map[string]bool) []rbacv1.PolicyRule {
	seen[role.Name] = true
	if role.AggregationRule == nil {
		return role.Rules
	}
	var rules []rbacv1.PolicyRule
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		if err != nil {
			continue
		}
		for _, other := range all {
			if !seen[other.Name] && selector.Matches(labels.Set(other.Labels)) {
				rules = append(rules, aggregate(other, all, seen)...)
			}
		}
	}
	return rules
}
