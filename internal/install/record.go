package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	recordFormat = 1
	recordType   = "seatrial/record"
	recordKey    = "record.json"
)

// record is what a project has done to a cluster. It is written before the deed,
// so an interrupted install can be undone. It lives in the cluster, as a Secret,
// since what a patch replaced may be one.
type record struct {
	mu     sync.Mutex
	client *kube.Client
	name   string
	saved  []byte

	Format int `json:"format"`
	// Components are in the order of installing.
	Components []*installedComponent `json:"components"`
}

type installedComponent struct {
	Name    string        `json:"name"`
	Timeout time.Duration `json:"timeout"`
	// Created are ours to delete. Borrowed were there before, and have at most some fields of ours.
	Created  []objectRef   `json:"created,omitempty"`
	Borrowed []objectRef   `json:"borrowed,omitempty"`
	Release  *helm.Release `json:"release,omitempty"`
	// Hooks are the objects that the release's hooks create.
	Hooks   []objectRef `json:"hooks,omitempty"`
	Patched []patched   `json:"patched,omitempty"`
	// Ran is set from the start of a command. It has a hash of its inputs once that succeeded.
	Ran *string `json:"ran,omitempty"`
}

func (c installedComponent) empty() bool {
	return len(c.Created)+len(c.Borrowed)+len(c.Patched) == 0 && c.Release == nil && c.Ran == nil
}

type objectRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// UID tells our object from a later namesake. It is empty until the object is made.
	UID types.UID `json:"uid,omitempty"`
}

func newRef(apiVersion, kind, namespace, name string) objectRef {
	return objectRef{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
}

// of returns the reference to one live object alone.
func (o objectRef) of(live *kube.Stored) objectRef {
	o.UID = live.GetUID()
	return o
}

// patched is an object of someone else's, and the patch that restores it.
type patched struct {
	objectRef
	Restore json.RawMessage `json:"restore"`
}

func (o objectRef) kind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
}

// same ignores the version, and a namespace that one lacks for being cluster-wide.
func (o objectRef) same(other objectRef) bool {
	return o.kind().GroupKind() == other.kind().GroupKind() && o.Name == other.Name && (o.Namespace == other.Namespace || o.Namespace == "" || other.Namespace == "")
}

func (o objectRef) in(refs []objectRef) bool { return slices.ContainsFunc(refs, o.same) }

func (o objectRef) object() Object {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": o.APIVersion, "kind": o.Kind}}
	object.SetNamespace(o.Namespace)
	object.SetName(o.Name)
	return Object{Unstructured: object}
}

// refTo gives a namespace even to an object that may turn out to have none.
func (c Component) refTo(object Object) objectRef {
	return newRef(object.GetAPIVersion(), object.GetKind(), cmp.Or(object.GetNamespace(), c.Namespace, metav1.NamespaceDefault), object.GetName())
}

func readRecord(ctx context.Context, client *kube.Client, name string) (*record, error) {
	r := &record{client: client, name: name}
	stored, err := client.Typed.CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return r, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read what is installed: %w", err)
	case json.Unmarshal(stored.Data[recordKey], r) != nil || slices.Contains(r.Components, nil):
		return nil, fmt.Errorf("the Secret %s/%s, which lists what is installed, is damaged; delete it to start afresh", stored.Namespace, name)
	case r.Format > recordFormat:
		return nil, errors.New("a newer seatrial installed this project; use that one")
	}
	r.saved = stored.Data[recordKey]
	return r, nil
}

// change saves the record after an edit, and removes it once it is empty.
func (r *record) change(ctx context.Context, edit func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
	r.Format = recordFormat
	encoded, err := json.Marshal(r)
	secrets := r.client.Typed.CoreV1().Secrets(metav1.NamespaceSystem)
	switch stored := (&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: r.name}, Type: recordType, Data: map[string][]byte{recordKey: encoded}}); {
	case err != nil || bytes.Equal(encoded, r.saved):
	case len(r.Components) == 0:
		encoded, err = nil, ignoreNotFound(secrets.Delete(ctx, r.name, metav1.DeleteOptions{}))
	default:
		if _, err = secrets.Update(ctx, stored, metav1.UpdateOptions{}); apierrors.IsNotFound(err) {
			_, err = secrets.Create(ctx, stored, metav1.CreateOptions{})
		}
	}
	if err != nil {
		return fmt.Errorf("cannot record what is installed: %w", err)
	}
	r.saved = encoded
	return nil
}

func (r *record) any(test func(*installedComponent) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.Components, test)
}

func (r *record) created(ref objectRef) bool {
	return r.any(func(c *installedComponent) bool {
		return slices.ContainsFunc(c.Created, func(ours objectRef) bool { return ours.same(ref) && (ours.UID == "" || ours.UID == ref.UID) })
	})
}

func (r *record) hasRelease(release helm.Release) bool {
	return r.any(func(c *installedComponent) bool { return c.Release != nil && *c.Release == release })
}

// of returns a copy of a component's entry, which is empty if it has none.
func (r *record) of(name string) (entry installedComponent) {
	r.any(func(c *installedComponent) bool {
		if c.Name == name {
			entry = *c
		}
		return c.Name == name
	})
	return entry
}

// remember edits the component's entry, and makes it first if need be.
func (r *rollout) remember(ctx context.Context, edit func(*installedComponent)) error {
	return r.record.change(ctx, func() {
		i := slices.IndexFunc(r.record.Components, func(c *installedComponent) bool { return c.Name == r.component.Name })
		if i < 0 {
			i, r.record.Components = len(r.record.Components), append(r.record.Components, &installedComponent{Name: r.component.Name})
		}
		r.record.Components[i].Timeout = r.component.Timeout
		edit(r.record.Components[i])
	})
}
