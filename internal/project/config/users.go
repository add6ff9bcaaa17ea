package config

import (
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/project/input"
)

// A certificate's common name holds 64 characters, and the name is also that of
// a file in KUBECONFIG, which a colon would split. That rules out "system:" too.
var userName = regexp.MustCompile(`^[A-Za-z0-9][\w.@+-]{0,63}$`)

// The kinds of credential.
const (
	Certificate = "certificate"
	Token       = "token"
)

// User is a user with limited permissions, as whom tests act.
type User struct {
	Name   string
	Groups []string
	// Credential is empty for a certificate if the cluster signs one, and else a token.
	Credential string
	Roles      []Role
	At         input.Position
}

// Role grants exactly one of Rules, ClusterRole and Role.
type Role struct {
	// Namespace is empty for the whole cluster.
	Namespace         string
	ClusterRole, Role string
	Rules             []Rule
	// At is where the grant is named.
	At input.Position
}

// Rule is a rule of a role, and its place.
type Rule struct {
	rbacv1.PolicyRule
	At input.Position
}

// UserNames returns the users' names in the order of the file.
func (c *Config) UserNames() []string {
	var names []string
	for _, user := range c.Users {
		names = append(names, user.Name)
	}
	return names
}

// CheckUser fails for a name that is neither empty nor among the known.
func CheckUser(at input.Position, name string, known []string) error {
	switch {
	case name == "" || slices.Contains(known, name):
		return nil
	case len(known) == 0:
		return input.Errorf(at, `there is no user %q, nor any other; add it under "users" in %s`, name, FileName)
	}
	return input.Errorf(at, "there is no user %q; the users are: %s", name, strings.Join(known, ", "))
}

func (l *loader) users(nodes []input.Node) []User {
	var users []User
	names := unique{}
	for _, node := range nodes {
		var entry userEntry
		decoded := l.decode(node, "a user", &entry)
		user := User{Name: textOf(node, "name"), Credential: entry.Credential, At: valueAt(node, "name")}
		switch {
		case !decoded:
		case user.Name == "":
			l.failf(user.At, `the user needs a "name"`)
		case !userName.MatchString(user.Name):
			l.failf(user.At, "a user's name must be up to 64 letters, digits and ._@+-, not %q", user.Name)
		default:
			// Some filesystems would give two spellings one kubeconfig.
			l.checkUnique(names, "user", strings.ToLower(user.Name), user.At)
		}
		if !slices.Contains([]string{"", Certificate, Token}, user.Credential) {
			l.failf(valueAt(node, "credential"), `"credential" must be %s or %s, not %q`, Certificate, Token, user.Credential)
		}
		for _, group := range l.texts(entry.Groups, `"groups"`) {
			user.Groups = append(user.Groups, group.value)
			if group.value == "system:masters" {
				l.failf(group.at,
					`clusters do not sign for "system:masters"; for full permissions, give the user "clusterRole: cluster-admin"`)
			}
		}
		for _, role := range entry.Roles {
			user.Roles = append(user.Roles, l.role(role))
		}
		users = append(users, user)
	}
	return users
}

func (l *loader) role(node input.Node) Role {
	var entry roleEntry
	if !l.decode(node, "a role", &entry) {
		return Role{}
	}
	role := Role{Namespace: entry.Namespace, ClusterRole: entry.ClusterRole, Role: entry.Role}
	role.At = valueAt(node, l.oneOf(node, "the role", "rules", "clusterRole", "role"))
	// An empty namespace, as from an unset variable, must not widen the role to the whole cluster.
	if _, named := node.Key("namespace"); named && len(validation.IsDNS1123Label(role.Namespace)) > 0 {
		l.failf(valueAt(node, "namespace"), invalidNamespace+"; leave it out for the whole cluster", role.Namespace)
	} else if !named && role.Role != "" {
		l.failf(role.At, `"role" needs the "namespace" that it is in`)
	}
	for _, item := range entry.Rules {
		rule := Rule{At: item.Position()}
		switch {
		case !l.decode(item, "a rule", &rule.PolicyRule):
		case len(rule.Verbs) == 0:
			l.failf(rule.At, `the rule needs "verbs"`)
		case len(rule.NonResourceURLs) > 0 && (role.Namespace != "" || len(rule.Resources)+len(rule.APIGroups) > 0):
			l.failf(rule.At, `"nonResourceURLs" needs a rule of its own, in a role with no "namespace"`)
		case len(rule.NonResourceURLs) == 0 && (len(rule.APIGroups) == 0 || len(rule.Resources) == 0):
			l.failf(rule.At, `the rule needs "apiGroups" and "resources"; for pods and the other core kinds, write apiGroups: [""]`)
		}
		role.Rules = append(role.Rules, rule)
	}
	return role
}
