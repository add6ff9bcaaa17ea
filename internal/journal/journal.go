// Package journal is what the embedded API server tells of its requests: who
// wrote which object, and who used or lacked which right. A cluster outlives the
// binary that started it, so these types may only grow.
package journal

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/seatrial/seatrial/internal/api/event"
)

// Path answers with a Page. Asking for it keeps writes recorded for Retention.
// Its parameters are "after", a Page's Next, and "with", which is "pods" or "rights".
const Path = "/seatrial/journal"

// Retention is also how long a write stays to be fetched.
const Retention = 30 * time.Second

// Page is one answer.
type Page struct {
	Writes []Write `json:"writes,omitempty"`
	Next   int     `json:"next"`
	// Gap says that some writes since "after" are missing.
	Gap bool `json:"gap,omitempty"`
	// Pods is by NAMESPACE/NAME. It and Rights go back to the cluster's start.
	Pods   map[string]Activity `json:"pods,omitempty"`
	Rights []Usage             `json:"rights,omitempty"`
}

// The verbs of a Write.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Write is a request that changed an object, or was meant to.
type Write struct {
	Time time.Time `json:"time"`
	// User is empty where only the field manager is known, as Agent.
	User  string `json:"user,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Pod is the NAMESPACE/NAME whose token was used.
	Pod  string `json:"pod,omitempty"`
	Verb string `json:"verb"`
	// Resource is such as deployments.apps.
	Resource     string         `json:"resource"`
	Kind         string         `json:"kind"`
	Namespace    string         `json:"namespace,omitempty"`
	Name         string         `json:"name"`
	GenerateName string         `json:"generateName,omitempty"`
	Changes      []event.Change `json:"changes,omitempty"`
}

const accountPrefix = "system:serviceaccount:"

// Account returns a service account's NAMESPACE/NAME.
func Account(user string) (string, bool) {
	name, isAccount := strings.CutPrefix(user, accountPrefix)
	return strings.Replace(name, ":", "/", 1), isAccount
}

// Object names the object as messages do.
func (w Write) Object() string { return w.Kind + " " + path.Join(w.Namespace, w.Name) }

// ByCluster reports whether one of Kubernetes' own parts wrote.
func (w Write) ByCluster() bool {
	_, isAccount := Account(w.User)
	return strings.HasPrefix(w.User, "system:") && !isAccount
}

// Writer names whoever wrote in a word or two.
func (w Write) Writer() string {
	if account, isAccount := Account(w.User); isAccount {
		return account
	}
	if w.ByCluster() || w.User == "" || strings.HasPrefix(w.User, "seatrial-") {
		return cmp.Or(w.Agent, w.User)
	}
	return w.User
}

// Real reports whether anything but a time changed.
func (w Write) Real() bool { return w.Verb != Update || slices.ContainsFunc(w.Changes, IsReal) }

// Activity is what a pod has asked of the API server.
type Activity struct {
	// Reads are the resources that it got, listed or watched.
	Reads []string `json:"reads,omitempty"`
	// Leases are the NAMESPACE/NAME of those that it renewed.
	Leases []string `json:"leases,omitempty"`
	// Grew is when Reads last did.
	Grew time.Time `json:"grew"`
	// Last is the time of its last request, other than for a lease.
	Last time.Time `json:"last"`
}

// Right is what a request, or a check within one, needed.
type Right struct {
	Verb  string `json:"verb"`
	Group string `json:"group,omitempty"`
	// Resource includes the subresource. It is empty where URL is not.
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	URL       string `json:"url,omitempty"`
}

// Usage is a right that a service account or user used, or was denied.
type Usage struct {
	Right
	User   string    `json:"user"`
	Denied bool      `json:"denied,omitempty"`
	Last   time.Time `json:"last"`
}

// RightsIn breaks rules down, as they hold in a namespace or, with none, everywhere.
func RightsIn(rules []rbacv1.PolicyRule, namespace string) (rights []Right) {
	for _, rule := range rules {
		for _, part := range rbacvalidation.BreakdownRule(rule) {
			// Each list now has one item at most.
			only := func(list []string) string { return strings.Join(list, "") }
			rights = append(rights, Right{only(part.Verbs), only(part.APIGroups), only(part.Resources), namespace, only(part.ResourceNames), only(part.NonResourceURLs)})
		}
	}
	return rights
}
