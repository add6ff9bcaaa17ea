package apiaudit

import (
	"context"
	"path"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// Beyond maxUsages, new entries lose their name and namespace.
const maxUsages = 50_000

// permissionLog has each distinct permission that was used or denied, and when that last happened.
type permissionLog struct {
	mu   sync.Mutex
	last map[journal.Usage]time.Time
}

func (l *permissionLog) add(usage journal.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = map[journal.Usage]time.Time{}
	}
	if _, known := l.last[usage]; !known && len(l.last) > maxUsages {
		usage.Namespace, usage.Name = "", ""
	}
	l.last[usage] = time.Now()
}

func (l *permissionLog) all() []journal.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	var usages []journal.Usage
	for usage, last := range l.last {
		usage.Last = last
		usages = append(usages, usage)
	}
	return usages
}

// Authorizer returns next, with its decisions recorded.
func (r *Recorder) Authorizer(next authorizer.Authorizer) authorizer.Authorizer {
	return recordingAuthorizer{Authorizer: next, recorder: r}
}

type recordingAuthorizer struct {
	authorizer.Authorizer
	recorder *Recorder
}

func (a recordingAuthorizer) Authorize(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	decision, reason, err := a.Authorizer.Authorize(ctx, request)
	if user := request.GetUser(); user != nil && !a.recorder.isSystemUser(user.GetName()) {
		a.recorder.recordDecision(stateOf(ctx), request, decision == authorizer.DecisionAllow)
	}
	return decision, reason, err
}

func (r *Recorder) recordDecision(state *requestState, request authorizer.Attributes, allowed bool) {
	usage := journal.Usage{User: request.GetUser().GetName(), Denied: !allowed, Permission: permissionFor(request)}
	state.mu.Lock()
	defer state.mu.Unlock()
	if !allowed {
		// This counts only if the request fails: the server also checks for permissions that it can do without.
		state.denied = &usage
		return
	}
	state.denied = nil
	if usage.Verb == "escalate" || usage.Verb == "bind" {
		state.mayEscalate = true
	}
	r.permissions.add(usage)
	r.pods.add(request)
}

func permissionFor(request authorizer.Attributes) journal.Permission {
	if !request.IsResourceRequest() {
		return journal.Permission{Verb: request.GetVerb(), URL: request.GetPath()}
	}
	return journal.Permission{
		Verb:      request.GetVerb(),
		Group:     request.GetAPIGroup(),
		Resource:  path.Join(request.GetResource(), request.GetSubresource()),
		Namespace: request.GetNamespace(),
		Name:      request.GetName(),
	}
}

// recordGrantedPermissions records that whoever writes a role or a binding has used
// all that it grants. RBAC demands that without asking the authorizer.
func (r *Recorder) recordGrantedPermissions(ctx context.Context, write pendingWrite) {
	for _, permission := range journal.PermissionsIn(r.rulesGrantedBy(ctx, write), write.Namespace) {
		r.permissions.add(journal.Usage{User: write.User, Permission: permission})
	}
}

// rulesGrantedBy returns nothing if it cannot tell, since the write has succeeded by now.
func (r *Recorder) rulesGrantedBy(ctx context.Context, write pendingWrite) []rbacv1.PolicyRule {
	if write.kind.Group != rbacv1.GroupName || write.after == nil {
		return nil
	}
	versioned, err := write.versioned(write.after)
	if err != nil {
		return nil
	}
	switch object := versioned.(type) {
	case *rbacv1.Role:
		return object.Rules
	case *rbacv1.ClusterRole:
		return object.Rules
	case *rbacv1.RoleBinding:
		return r.rulesOf(ctx, object.RoleRef, write.Namespace)
	case *rbacv1.ClusterRoleBinding:
		return r.rulesOf(ctx, object.RoleRef, "")
	}
	return nil
}

func (r *Recorder) rulesOf(ctx context.Context, ref rbacv1.RoleRef, namespace string) []rbacv1.PolicyRule {
	if ref.Kind == "Role" {
		role, err := r.client.RbacV1().Roles(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil
		}
		return role.Rules
	}
	role, err := r.client.RbacV1().ClusterRoles().Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return role.Rules
}
