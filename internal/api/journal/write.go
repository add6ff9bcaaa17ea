package journal

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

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
	// Pod is the NAMESPACE/NAME of the pod whose token was used.
	Pod  string `json:"pod,omitempty"`
	Verb string `json:"verb"`
	// Resource includes the group, as in deployments.apps.
	Resource     string         `json:"resource"`
	Kind         string         `json:"kind"`
	Namespace    string         `json:"namespace,omitempty"`
	Name         string         `json:"name"`
	GenerateName string         `json:"generateName,omitempty"`
	Changes      []event.Change `json:"changes,omitempty"`
	// Owners are those after the write, or before a deletion.
	Owners []event.ObjectRef `json:"owners,omitempty"`
}

// Account returns the NAMESPACE/NAME of a user that is a service account, and whether it is one.
func Account(user string) (string, bool) {
	name, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	return strings.Replace(name, ":", "/", 1), isAccount
}

// Object names the object as messages do.
func (w Write) Object() string { return w.Kind + " " + path.Join(w.Namespace, w.Name) }

// Bytes estimates the memory that the write's changes and owners take. Its other fields are small.
func (w Write) Bytes() int64 {
	const perItem = 48
	var bytes int
	for _, change := range w.Changes {
		bytes += perItem + len(change.Path) + len(change.Before) + len(change.After)
	}
	for _, owner := range w.Owners {
		bytes += perItem + len(owner.Kind) + len(owner.Name)
	}
	return int64(bytes)
}

// ByCluster reports whether one of Kubernetes' own components made the write.
func (w Write) ByCluster() bool {
	_, isAccount := Account(w.User)
	return strings.HasPrefix(w.User, "system:") && !isAccount
}

// Writer returns a short name for whoever made the write.
func (w Write) Writer() string {
	if account, isAccount := Account(w.User); isAccount {
		return account
	}
	if w.ByCluster() || w.User == "" || strings.HasPrefix(w.User, "seatrial-") {
		return cmp.Or(w.Agent, w.User)
	}
	return w.User
}

// IsMeaningful reports whether the write changed anything but timestamps.
func (w Write) IsMeaningful() bool {
	return w.Verb != Update || slices.ContainsFunc(w.Changes, IsMeaningful)
}

// timestamp matches RFC 3339, the form in which Go prints a time, and Unix time.
var timestamp = regexp.MustCompile(
	`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[+-]\d\d:?\d\d))?( [A-Z]+)?( m=[+-][\d.]+)?|\b[12]\d{9}(\d{3}){0,3}\b`)

// IsMeaningful reports whether a field changed in more than the timestamps within it.
func IsMeaningful(change event.Change) bool {
	return WithoutTimes(change.Before) != WithoutTimes(change.After)
}

// WithoutTimes replaces each timestamp in a text with the same word.
func WithoutTimes(text string) string {
	return timestamp.ReplaceAllString(text, "(time)")
}
