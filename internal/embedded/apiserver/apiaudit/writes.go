package apiaudit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/seatrial/seatrial/internal/journal"
)

// mostKept bounds memory when writes come faster than anyone fetches them.
const mostKept = 20_000

// untold are not stored, or are written all the time.
var untold = []string{"events", "events.events.k8s.io", leases}

// pendingWrite keeps its objects as they are, since comparing them would hold up the request.
type pendingWrite struct {
	journal.Write
	dryRun        bool
	before, after k8sruntime.Object
	convert       func(k8sruntime.Object) (k8sruntime.Object, error)
}

type writes struct {
	mu sync.Mutex
	// wantedUntil is in Unix nanoseconds.
	wantedUntil atomic.Int64
	// kept[0] has the number first.
	first int
	kept  []*keptWrite
}

type keptWrite struct {
	time    time.Time
	compare func() journal.Write
}

func (w *writes) wanted() bool { return time.Now().UnixNano() < w.wantedUntil.Load() }

func (w *writes) add(pending pendingWrite) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.wanted() {
		w.first, w.kept = w.first+len(w.kept)+1, nil
		return
	}
	for len(w.kept) > 0 && (len(w.kept) >= mostKept || time.Since(w.kept[0].time) > journal.Retention) {
		w.kept[0] = nil
		w.first, w.kept = w.first+1, w.kept[1:]
	}
	w.kept = append(w.kept, &keptWrite{pending.Time, sync.OnceValue(pending.compared)})
}

// page starts from now if after is negative.
func (w *writes) page(after int) journal.Page {
	w.mu.Lock()
	w.wantedUntil.Store(time.Now().Add(journal.Retention).UnixNano())
	page := journal.Page{Next: w.first + len(w.kept), Gap: after >= 0 && after < w.first}
	var wanted []*keptWrite
	if after >= 0 {
		wanted = slices.Clone(w.kept[min(max(after-w.first, 0), len(w.kept)):])
	}
	w.mu.Unlock()
	for _, write := range wanted {
		page.Writes = append(page.Writes, write.compare())
	}
	return page
}

func (p pendingWrite) compared() journal.Write {
	fields := func(object k8sruntime.Object) (fields map[string]any) {
		if custom, isCustom := object.(k8sruntime.Unstructured); isCustom {
			return custom.UnstructuredContent()
		} else if object == nil {
			return nil
		}
		if versioned, err := p.convert(object); err == nil {
			fields, _ = k8sruntime.DefaultUnstructuredConverter.ToUnstructured(versioned)
		}
		return fields
	}
	p.Changes = journal.Diff(fields(p.before), fields(p.after), p.Resource == "secrets")
	return p.Write
}

// Admission returns next, with what passes it noted.
func (w *Witness) Admission(next admission.Interface) admission.Interface {
	return notingAdmission{next.(admission.MutationInterface), next.(admission.ValidationInterface), w}
}

type notingAdmission struct {
	admission.MutationInterface
	validation admission.ValidationInterface
	witness    *Witness
}

func (notingAdmission) Handles(admission.Operation) bool { return true }

// Validate sees an object as it will be stored.
func (n notingAdmission) Validate(ctx context.Context, asked admission.Attributes, objects admission.ObjectInterfaces) error {
	if err := n.validation.Validate(ctx, asked, objects); err != nil || !n.tells(asked) {
		return err
	}
	kind := asked.GetKind()
	write := pendingWrite{
		Write: journal.Write{
			User: asked.GetUserInfo().GetName(), Pod: podOf(asked.GetUserInfo()), Verb: strings.ToLower(string(asked.GetOperation())),
			Resource: asked.GetResource().GroupResource().String(), Kind: kind.Kind,
		},
		dryRun: asked.IsDryRun(),
		convert: func(object k8sruntime.Object) (k8sruntime.Object, error) {
			return admission.ConvertToGVK(object, kind, objects)
		},
	}
	named := cmp.Or(asked.GetObject(), asked.GetOldObject())
	names, err := meta.Accessor(named)
	if err != nil {
		return nil //nolint:nilerr // What has no name is not stored.
	}
	if write.Namespace, write.Name, write.GenerateName = names.GetNamespace(), names.GetName(), names.GetGenerateName(); isRoutine(write.Write) {
		return nil
	}
	if write.Verb != journal.Delete {
		write.after = named.DeepCopyObject()
	}
	if write.Verb == journal.Update {
		write.before = asked.GetOldObject().DeepCopyObject()
	}
	r := requestOf(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	// After a conflict in storage, the same object comes again.
	r.pending = append(slices.DeleteFunc(r.pending, func(earlier pendingWrite) bool { return earlier.Name == write.Name }), write)
	return nil
}

func (n notingAdmission) tells(asked admission.Attributes) bool {
	resource := asked.GetResource().GroupResource()
	return (n.witness.writes.wanted() || resource.Group == rbacv1.GroupName) && asked.GetUserInfo() != nil && asked.GetOperation() != admission.Connect &&
		!slices.Contains(untold, resource.String()) && !slices.Contains([]string{authenticationv1.GroupName, authorizationv1.GroupName}, resource.Group) && asked.GetSubresource() != "token"
}

// isRoutine tells what the cluster does for itself, and for every namespace.
func isRoutine(write journal.Write) bool {
	return write.User == "system:apiserver" || write.ByCluster() &&
		(write.Kind == "ServiceAccount" && write.Name == "default" || write.Kind == "ConfigMap" && write.Name == "kube-root-ca.crt")
}
