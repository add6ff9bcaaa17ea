package users

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// accountsNamespace is the project's own, so that nobody else can get its accounts' tokens.
func accountsNamespace(owner string) string { return owner + "-users" }

// Account returns the name under which the cluster knows a project's user who has a token.
func Account(owner, user string) string {
	return serviceaccount.MakeUsername(accountsNamespace(owner), accountName(user))
}

var notInAccountName = regexp.MustCompile(`[^a-z0-9]+`)

func accountName(user string) string {
	if len(validation.IsDNS1123Subdomain(user)) == 0 {
		return user
	}
	return fmt.Sprintf("%s-%.4x", notInAccountName.ReplaceAllString(strings.ToLower(user), "-"), sha256.Sum256([]byte(user)))
}

// Objects returns the users' roles, bindings and accounts, without their namespaces.
func (m *Maker) Objects() (objects []install.Object, err error) {
	add := func(at input.Position, kind schema.GroupVersionKind, typed any) {
		fields, failure := k8sruntime.DefaultUnstructuredConverter.ToUnstructured(typed)
		object := install.Object{Unstructured: &unstructured.Unstructured{Object: fields}, At: at}
		object.SetGroupVersionKind(kind)
		if err = errors.Join(err, failure); !slices.ContainsFunc(objects, func(other install.Object) bool { return other.String() == object.String() }) {
			objects = append(objects, object)
		}
	}
	for i, user := range m.Users {
		subject := rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user.Name}
		if m.Credentials[i].Token {
			subject = rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: accountsNamespace(m.Owner), Name: accountName(user.Name)}
			add(user.At, corev1.SchemeGroupVersion.WithKind(subject.Kind), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: subject.Namespace, Name: subject.Name}})
		}
		for _, role := range user.Roles {
			// The cluster-wide kinds have the same fields.
			scope := map[bool]string{true: "Cluster"}[role.Namespace == ""]
			names := metav1.ObjectMeta{Namespace: role.Namespace, Name: m.Owner + ":" + user.Name}
			granted := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: scope + "Role", Name: names.Name}
			if len(role.Rules) > 0 {
				add(role.At, rbacv1.SchemeGroupVersion.WithKind(granted.Kind), &rbacv1.Role{ObjectMeta: names, Rules: rulesIn(role.Namespace, user.Roles)})
			} else {
				granted.Kind, granted.Name = namedRole(role)
				// A binding's role cannot be changed, so it is part of the name.
				names.Name += "=" + granted.Kind + ":" + granted.Name
			}
			add(role.At, rbacv1.SchemeGroupVersion.WithKind(scope+"RoleBinding"), &rbacv1.RoleBinding{ObjectMeta: names, Subjects: []rbacv1.Subject{subject}, RoleRef: granted})
		}
	}
	return objects, err
}

func namedRole(role config.Role) (kind, name string) {
	if role.Role != "" {
		return "Role", role.Role
	}
	return "ClusterRole", role.ClusterRole
}

func rulesIn(namespace string, roles []config.Role) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, role := range roles {
		for _, rule := range role.Rules {
			if role.Namespace == namespace {
				rules = append(rules, rule.PolicyRule)
			}
		}
	}
	return rules
}
