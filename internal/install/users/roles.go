package users

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/install/manifest"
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

// Objects returns the users' roles, bindings and service accounts, without their namespaces.
func (m *Maker) Objects() ([]manifest.Object, error) {
	var objects []manifest.Object
	seen := map[string]bool{}
	for i, user := range m.Users {
		for _, typed := range m.objectsOf(user, m.Credentials[i]) {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed.value)
			if err != nil {
				return nil, err
			}
			object := manifest.Object{Unstructured: &unstructured.Unstructured{Object: fields}, At: typed.at}
			object.SetGroupVersionKind(typed.kind)
			if !seen[object.String()] {
				seen[object.String()] = true
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}

// typedObject is an object as a Go value, and the place in seatrial.yaml that asks for it.
type typedObject struct {
	at    input.Position
	kind  schema.GroupVersionKind
	value any
}

// objectsOf may repeat objects, since all of a user's own rules in one namespace make one role.
func (m *Maker) objectsOf(user config.User, credential Credential) []typedObject {
	var objects []typedObject
	subject := rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user.Name}
	if credential.Token {
		subject = rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: accountsNamespace(m.Owner), Name: accountName(user.Name)}
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: subject.Namespace, Name: subject.Name}}
		objects = append(objects, typedObject{at: user.At, kind: corev1.SchemeGroupVersion.WithKind(subject.Kind), value: account})
	}
	for _, role := range user.Roles {
		// The cluster-wide kinds have the same fields, so the namespaced Go types serve for both.
		roleKind := "Role"
		if role.Namespace == "" {
			roleKind = "ClusterRole"
		}
		metadata := metav1.ObjectMeta{Namespace: role.Namespace, Name: m.Owner + ":" + user.Name}
		granted := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: roleKind, Name: metadata.Name}
		if len(role.Rules) > 0 {
			own := &rbacv1.Role{ObjectMeta: metadata, Rules: rulesIn(role.Namespace, user.Roles)}
			objects = append(objects, typedObject{at: role.At, kind: rbacv1.SchemeGroupVersion.WithKind(roleKind), value: own})
		} else {
			granted.Kind, granted.Name = namedRole(role)
			// A binding's role cannot be changed, so it is part of the name.
			metadata.Name += "=" + granted.Kind + ":" + granted.Name
		}
		binding := &rbacv1.RoleBinding{ObjectMeta: metadata, Subjects: []rbacv1.Subject{subject}, RoleRef: granted}
		objects = append(objects, typedObject{at: role.At, kind: rbacv1.SchemeGroupVersion.WithKind(roleKind + "Binding"), value: binding})
	}
	return objects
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
