package apiaudit

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	internalrbac "k8s.io/kubernetes/pkg/apis/rbac"
	internalrbacv1 "k8s.io/kubernetes/pkg/apis/rbac/v1"

	"github.com/seatrial/seatrial/internal/journal"
)

const (
	// Past mostUsages, names and namespaces are no longer told apart.
	mostUsages = 50_000
	mostPods   = 1000
	leases     = "leases.coordination.k8s.io"
)

type rights struct {
	mu   sync.Mutex
	last map[journal.Usage]time.Time
	pods map[string]journal.Activity
}

// Authorizer returns next, with its decisions noted.
func (w *Witness) Authorizer(next authorizer.Authorizer) authorizer.Authorizer {
	return notingAuthorizer{next, w}
}

type notingAuthorizer struct {
	authorizer.Authorizer
	*Witness
}

func (n notingAuthorizer) Authorize(ctx context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
	decision, reason, err := n.Authorizer.Authorize(ctx, asked)
	if asked.GetUser() == nil || n.IsOwn(asked.GetUser().GetName()) {
		return decision, reason, err
	}
	usage := journal.Usage{User: asked.GetUser().GetName(), Denied: decision != authorizer.DecisionAllow, Right: journal.Right{Verb: asked.GetVerb(), URL: asked.GetPath()}}
	if asked.IsResourceRequest() {
		usage.Right = journal.Right{
			Verb: asked.GetVerb(), Group: asked.GetAPIGroup(), Resource: path.Join(asked.GetResource(), asked.GetSubresource()), Namespace: asked.GetNamespace(), Name: asked.GetName(),
		}
	}
	r := requestOf(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	// A check that fails counts only if the request does: the server also probes for short cuts.
	if r.denied = &usage; !usage.Denied {
		r.denied, r.mayGrant = nil, r.mayGrant || usage.Verb == "escalate" || usage.Verb == "bind"
		n.rights.add(usage)
		n.rights.notePod(podOf(asked.GetUser()), asked)
	}
	return decision, reason, err
}

func podOf(who user.Info) string {
	namespace, _, err := serviceaccount.SplitUsername(who.GetName())
	if names := who.GetExtra()[serviceaccount.PodNameKey]; err == nil && len(names) > 0 {
		return namespace + "/" + names[0]
	}
	return ""
}

func (r *rights) add(usage journal.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last == nil {
		r.last = map[journal.Usage]time.Time{}
	}
	if _, known := r.last[usage]; !known && len(r.last) > mostUsages {
		usage.Namespace, usage.Name = "", ""
	}
	r.last[usage] = time.Now()
}

func (r *rights) all() (usages []journal.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for usage, last := range r.last {
		usage.Last = last
		usages = append(usages, usage)
	}
	return usages
}

func (r *rights) notePod(pod string, asked authorizer.Attributes) {
	resource := schema.GroupResource{Group: asked.GetAPIGroup(), Resource: asked.GetResource()}.String()
	holdsLease := resource == leases && (asked.GetVerb() == "update" || asked.GetVerb() == "patch")
	if pod == "" || !asked.IsResourceRequest() || resource == leases && !holdsLease {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pods == nil {
		r.pods = map[string]journal.Activity{}
	}
	activity, known := r.pods[pod]
	if !known && len(r.pods) >= mostPods {
		delete(r.pods, slices.MinFunc(slices.Collect(maps.Keys(r.pods)), func(a, b string) int { return r.pods[a].Grew.Compare(r.pods[b].Grew) }))
	}
	list, entry := &activity.Leases, asked.GetNamespace()+"/"+asked.GetName()
	if !holdsLease {
		list, entry, activity.Last = &activity.Reads, resource, time.Now()
	}
	if (holdsLease || asked.IsReadOnly()) && !slices.Contains(*list, entry) {
		*list, activity.Grew = append(*list, entry), time.Now()
	}
	r.pods[pod] = activity
}

func (r *rights) activities() map[string]journal.Activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.pods)
}

// useGrantedRights notes that whoever writes a role or a binding must hold all
// that it grants. RBAC checks that without asking the authorizer.
func (w *Witness) useGrantedRights(ctx context.Context, write pendingWrite) {
	var own []internalrbac.PolicyRule
	var bound internalrbac.RoleRef
	switch object := write.after.(type) {
	case *internalrbac.Role:
		own = object.Rules
	case *internalrbac.ClusterRole:
		own = object.Rules
	case *internalrbac.RoleBinding:
		bound = object.RoleRef
	case *internalrbac.ClusterRoleBinding:
		bound = object.RoleRef
	}
	granted := make([]rbacv1.PolicyRule, len(own))
	for i := range own {
		_ = internalrbacv1.Convert_rbac_PolicyRule_To_v1_PolicyRule(&own[i], &granted[i], nil) // it only copies
	}
	if api := w.Client.RbacV1(); bound.Kind == "Role" {
		role, _ := api.Roles(write.Namespace).Get(ctx, bound.Name, metav1.GetOptions{})
		granted = role.Rules
	} else if bound.Kind == "ClusterRole" {
		role, _ := api.ClusterRoles().Get(ctx, bound.Name, metav1.GetOptions{})
		granted = role.Rules
	}
	for _, right := range journal.RightsIn(granted, write.Namespace) {
		w.rights.add(journal.Usage{User: write.User, Right: right})
	}
}
