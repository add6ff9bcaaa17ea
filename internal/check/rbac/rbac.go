// Package rbac compares the rights that accounts were granted with those that they used.
package rbac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

// Subject is a service account or a user.
type Subject struct {
	// User is as the API server knows it.
	User   string
	Groups []string
	// Person is the name in seatrial.yaml, if it is one of the project's users.
	Person string
}

// Check reports on the given users, and on each service account that a component's
// pod has or that has made a request. Denials count from since.
func Check(ctx context.Context, client *kube.Client, usages []journal.Usage, users []Subject, since time.Time) ([]event.Permissions, error) {
	policy, err := readPolicy(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster's roles: %w", err)
	}
	accounts, err := accountsOf(ctx, client, usages)
	if err != nil {
		return nil, fmt.Errorf("cannot find the components' service accounts: %w", err)
	}
	accounts = slices.DeleteFunc(accounts, func(account Subject) bool {
		return slices.ContainsFunc(users, func(user Subject) bool { return user.User == account.User })
	})
	var all []event.Permissions
	for _, subject := range append(accounts, users...) {
		var used []journal.Right
		var denied []journal.Right
		for _, usage := range usages {
			if usage.User == subject.User && !usage.Denied {
				used = append(used, usage.Right)
			} else if usage.User == subject.User && usage.Last.After(since) {
				denied = append(denied, usage.Right)
			}
		}
		grants := policy.grantsTo(subject)
		if len(grants)+len(denied) == 0 {
			continue
		}
		account, _ := journal.Account(subject.User)
		rights := event.Permissions{Name: cmp.Or(subject.Person, account), IsUser: subject.Person != "", Denied: describeDenials(denied, grants)}
		if rights.Unused, rights.Minimal, err = minimize(rights.Name, grants, used); err != nil {
			return nil, err
		}
		all = append(all, rights)
	}
	return all, nil
}

// accountsOf leaves out those that went with their tests.
func accountsOf(ctx context.Context, client *kube.Client, usages []journal.Usage) ([]Subject, error) {
	pods, podsErr := client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	accounts, accountsErr := client.Typed.CoreV1().ServiceAccounts("").List(ctx, metav1.ListOptions{})
	namespaces, err := client.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Active"})
	if err = errors.Join(podsErr, accountsErr, err); err != nil {
		return nil, err
	}
	active := map[string]bool{}
	for _, usage := range usages {
		active[usage.User] = true
	}
	for _, pod := range pods.Items {
		if pod.Annotations[annotation.Revision] != "" {
			active[serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName)] = true
		}
	}
	var subjects []Subject
	for _, account := range accounts.Items {
		name := serviceaccount.MakeUsername(account.Namespace, account.Name)
		if active[name] && slices.ContainsFunc(namespaces.Items, func(n corev1.Namespace) bool { return n.Name == account.Namespace }) {
			subjects = append(subjects, Subject{User: name, Groups: []string{serviceaccount.MakeNamespaceGroupName(account.Namespace)}})
		}
	}
	return subjects, nil
}

// describeDenials joins those that one rule would allow.
func describeDenials(denied []journal.Right, grants []grant) []string {
	places := map[journal.Right]map[string]bool{}
	for _, right := range denied {
		key := right
		key.Namespace = ""
		// The name matters only where the right is granted for other names.
		if !slices.ContainsFunc(grants, func(g grant) bool { return g.allowsByOtherName(right) }) {
			key.Name = ""
		}
		if places[key] == nil {
			places[key] = map[string]bool{}
		}
		places[key][right.Namespace] = true
	}
	var lines []string
	for right, namespaces := range places {
		where := fmt.Sprintf("in %d namespaces", len(namespaces))
		if namespaces[""] {
			where = "cluster-wide"
		} else if len(namespaces) == 1 {
			where = "in " + slices.Collect(maps.Keys(namespaces))[0]
		}
		line := fmt.Sprintf("%s %s %s; %s", right.Verb, right.Resource+right.URL, where, Remedy(right))
		lines = append(lines, line)
	}
	return slices.Sorted(slices.Values(lines))
}

// Remedy gives the rule for a right that was denied.
func Remedy(right journal.Right) string {
	remedy := "its role needs " + inline(asRule(right))
	if right.Verb == "escalate" || right.Verb == "bind" {
		remedy += ", or all the rights that it tried to grant"
	}
	return remedy
}

// inline writes a rule as a line of YAML.
func inline(rule rbacv1.PolicyRule) string {
	if len(rule.NonResourceURLs) > 0 {
		return fmt.Sprintf("{nonResourceURLs: [%q], verbs: [%s]}", rule.NonResourceURLs[0], strings.Join(rule.Verbs, ", "))
	}
	names := ""
	if len(rule.ResourceNames) > 0 {
		names = fmt.Sprintf("resourceNames: [%s], ", strings.Join(rule.ResourceNames, ", "))
	}
	return fmt.Sprintf("{apiGroups: [%q], resources: [%s], %sverbs: [%s]}", rule.APIGroups[0], strings.Join(rule.Resources, ", "), names, strings.Join(rule.Verbs, ", "))
}
