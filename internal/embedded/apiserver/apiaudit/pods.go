package apiaudit

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/seatrial/seatrial/internal/api/journal"
)

const (
	maxPods = 1000
	leases  = "leases.coordination.k8s.io"
)

// podLog has what each pod has asked of the server, by NAMESPACE/NAME.
type podLog struct {
	mu   sync.Mutex
	pods map[string]journal.Activity
}

// PodOf returns the NAMESPACE/NAME of the pod to which a user's token is bound, or "".
func PodOf(who user.Info) string {
	namespace, _, err := serviceaccount.SplitUsername(who.GetName())
	names := who.GetExtra()[serviceaccount.PodNameKey]
	if err != nil || len(names) == 0 {
		return ""
	}
	return namespace + "/" + names[0]
}

// add takes a request that was allowed.
func (l *podLog) add(request authorizer.Attributes) {
	pod := PodOf(request.GetUser())
	// A pod asks for reviews when its metrics are read, which is no sign that it is at work.
	if pod == "" || !request.IsResourceRequest() || slices.Contains(reviewGroups, request.GetAPIGroup()) {
		return
	}
	resource := schema.GroupResource{Group: request.GetAPIGroup(), Resource: request.GetResource()}.String()
	if resource == leases && request.GetVerb() != "update" && request.GetVerb() != "patch" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	activity, known := l.pods[pod]
	if !known {
		l.makeRoom()
	}
	remember := func(list *[]string, entry string) {
		if !slices.Contains(*list, entry) {
			*list = append(*list, entry)
			activity.Grew = time.Now()
		}
	}
	if resource == leases {
		remember(&activity.Leases, request.GetNamespace()+"/"+request.GetName())
	} else {
		activity.Last = time.Now()
		if request.IsReadOnly() {
			remember(&activity.Reads, resource)
		}
	}
	l.pods[pod] = activity
}

// makeRoom forgets, if there are too many, the pod that has gone longest without doing something new.
func (l *podLog) makeRoom() {
	if l.pods == nil {
		l.pods = map[string]journal.Activity{}
	}
	if len(l.pods) < maxPods {
		return
	}
	oldest := slices.MinFunc(slices.Collect(maps.Keys(l.pods)), func(a, b string) int { return l.pods[a].Grew.Compare(l.pods[b].Grew) })
	delete(l.pods, oldest)
}

func (l *podLog) all() map[string]journal.Activity {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.pods)
}
