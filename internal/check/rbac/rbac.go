// Package rbac compares the permissions that service accounts and users were granted
// with those that they asked for. It reports what was denied and what was never used,
// and writes roles that grant only the rest.
package rbac

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
)

const flag = "--check-rbac"

type checker struct {
	check.Base
	run *check.Run
}

// New returns the check of --check-rbac.
func New(options check.Options) check.Check {
	if !options.RBAC {
		return nil
	}
	return &checker{}
}

func (*checker) Requirements() check.Requirements {
	return check.Requirements{Flag: flag, Journal: true}
}

func (c *checker) Start(_ context.Context, run *check.Run) { c.run = run }

func (c *checker) Finish(ctx context.Context, report *check.Report) error {
	if ctx.Err() != nil {
		report.NothingJudged(flag, "the run was cut short")
		return ctx.Err()
	}
	usages, err := c.run.Recorder.Permissions(ctx)
	if err != nil {
		return err
	}
	report.Usage.Permissions = slices.DeleteFunc(slices.Clone(usages), func(usage journal.Usage) bool { return usage.Denied })
	all, err := analyze(ctx, c.run.Client.Typed, slices.Concat(c.run.Earlier.Permissions, usages), c.run.Users(), c.run.Began)
	if err != nil {
		return err
	}
	judge(all, report)
	return nil
}

func judge(all []event.Permissions, report *check.Report) {
	switch {
	case report.Incomplete:
		all = event.OnlyDenials(all)
		const reason = "the run was cut short, so it cannot tell which permissions are unused, and writes no minimal roles"
		if len(all) == 0 {
			report.NothingJudged(flag, reason)
		} else {
			report.Warnings = append(report.Warnings, event.Warning{Text: flag + " judged only denials: " + reason})
		}
	case len(all) == 0:
		report.NothingJudged(flag, "no user or active service account has a role or was denied a request")
	}
	report.Permissions = all
	report.Fail("checks", "no service account is denied", accountDenials(all)...)
}

// accountDenials leaves out the denials of users, which tests bring about on purpose.
func accountDenials(all []event.Permissions) []string {
	var messages []string
	for _, permissions := range all {
		if permissions.IsUser {
			continue
		}
		for _, denied := range permissions.Denied {
			messages = append(messages, permissions.Subject()+" was denied to "+denied)
		}
	}
	return messages
}

// subject is a service account or one of the project's users.
type subject struct {
	// name is NAMESPACE/NAME for a service account, and as in seatrial.yaml for a user.
	name   string
	isUser bool
	// username and groups are as the API server knows them.
	username string
	groups   []string
}

// analyze reports on the active service accounts and then on the users. Only denials after since count.
func analyze(
	ctx context.Context, client kubernetes.Interface, usages []journal.Usage, users []check.User, since time.Time,
) ([]event.Permissions, error) {
	policy, err := readPolicy(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster's roles: %w", err)
	}
	subjects, err := activeAccounts(ctx, client, usages)
	if err != nil {
		return nil, fmt.Errorf("cannot find the components' service accounts: %w", err)
	}
	for _, user := range users {
		// A user with a token is a service account, and is listed only as the user.
		subjects = slices.DeleteFunc(subjects, func(s subject) bool { return !s.isUser && s.username == user.Username })
		subjects = append(subjects, subject{name: user.Name, isUser: true, username: user.Username, groups: user.Groups})
	}
	var all []event.Permissions
	for _, s := range subjects {
		used, denied := s.requests(usages, since)
		grants := policy.grantsTo(s)
		if len(grants) == 0 && len(denied) == 0 {
			continue
		}
		found := event.Permissions{Name: s.name, IsUser: s.isUser, Denied: describeDenials(denied, grants)}
		if err := complete(&found, grants, used); err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

func (s subject) requests(usages []journal.Usage, since time.Time) (used, denied []journal.Permission) {
	for _, usage := range usages {
		if usage.User != s.username {
			continue
		}
		if !usage.Denied {
			used = append(used, usage.Permission)
		} else if usage.Last.After(since) {
			denied = append(denied, usage.Permission)
		}
	}
	return used, denied
}

// activeAccounts returns the service accounts that a component's pod runs as, or that have
// made a request. It leaves out those that have been deleted with a test's namespace.
func activeAccounts(ctx context.Context, client kubernetes.Interface, usages []journal.Usage) ([]subject, error) {
	core := client.CoreV1()
	pods, err := core.Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	accounts, err := core.ServiceAccounts("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	namespaces, err := core.Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Active"})
	if err != nil {
		return nil, err
	}
	active, liveNamespaces := sets.New[string](), sets.New[string]()
	for _, usage := range usages {
		active.Insert(usage.User)
	}
	for _, pod := range pods.Items {
		if pod.Annotations[annotation.Revision] != "" {
			active.Insert(serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName))
		}
	}
	for _, namespace := range namespaces.Items {
		liveNamespaces.Insert(namespace.Name)
	}
	var subjects []subject
	for _, account := range accounts.Items {
		username := serviceaccount.MakeUsername(account.Namespace, account.Name)
		if active.Has(username) && liveNamespaces.Has(account.Namespace) {
			groups := []string{serviceaccount.MakeNamespaceGroupName(account.Namespace)}
			subjects = append(subjects, subject{name: account.Namespace + "/" + account.Name, username: username, groups: groups})
		}
	}
	return subjects, nil
}
