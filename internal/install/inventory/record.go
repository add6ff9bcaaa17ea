// Package inventory records what a project has done to a cluster, and undoes it: it prunes what has
// left the plan, and removes everything. Each change is recorded before it is made, so that even
// an interrupted install can be undone.
package inventory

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
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	recordFormat = 1
	secretType   = "seatrial/record"
	secretKey    = "record.json"
)

// Record lists what a project has done to a cluster. It is kept in that cluster, as a Secret,
// since it may hold the values that a patch replaced in one. It is safe for concurrent use.
type Record struct {
	secrets corev1client.SecretInterface
	id      ID
	// Host is the name of the machine that installed, on a cluster that several may use.
	Host string
	// fieldManager is set only in a record that was taken over.
	fieldManager string
	siblings     []*Record

	mu sync.Mutex
	// entries are in the order of installing.
	entries []*entry
	// saved is what the Secret holds.
	saved []byte
}

// document is the stored form of a Record.
type document struct {
	Format       int      `json:"format"`
	Components   []*entry `json:"components"`
	Host         string   `json:"host,omitempty"`
	FieldManager string   `json:"fieldManager,omitempty"`
}

// entry is what one component has done.
type entry struct {
	Name    string        `json:"name"`
	Timeout time.Duration `json:"timeout"`
	// Created are the project's to delete.
	Created []manifest.Ref `json:"created,omitempty"`
	// Preexisting were there before, and have at most some fields of the project's.
	Preexisting []manifest.Ref `json:"borrowed,omitempty"`
	Release     *helm.Release  `json:"release,omitempty"`
	// Hooks are the objects that the release's hooks create.
	Hooks   []manifest.Ref `json:"hooks,omitempty"`
	Patched []patched      `json:"patched,omitempty"`
	// Ran is empty from the start of a command, and a hash of its inputs once it has succeeded.
	Ran *string `json:"ran,omitempty"`
}

// patched is an object of someone else's, and the patch that restores it.
type patched struct {
	manifest.Ref
	Restore json.RawMessage `json:"restore"`
}

func (e entry) isEmpty() bool {
	return len(e.Created)+len(e.Preexisting)+len(e.Patched) == 0 && e.Release == nil && e.Ran == nil
}

func (e *entry) hasRelease(release helm.Release) bool {
	return e.Release != nil && *e.Release == release
}

// Open reads the record of an install. It is empty if nothing has been installed.
func Open(ctx context.Context, client *kube.Client, id ID) (*Record, error) {
	r := &Record{secrets: client.Typed.CoreV1().Secrets(metav1.NamespaceSystem), id: id}
	stored, err := r.secrets.Get(ctx, id.String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return r, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read what is installed: %w", err)
	}
	if err := r.decode(stored); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Record) decode(stored *corev1.Secret) error {
	var content document
	if json.Unmarshal(stored.Data[secretKey], &content) != nil || slices.Contains(content.Components, nil) {
		const format = "the Secret %s/%s, which lists what is installed, is damaged; delete it to start afresh"
		return fmt.Errorf(format, stored.Namespace, stored.Name)
	}
	if content.Format > recordFormat {
		return errors.New("a newer seatrial installed this project; use that one")
	}
	r.entries = content.Components
	r.Host = content.Host
	r.fieldManager = content.FieldManager
	r.saved = stored.Data[secretKey]
	return nil
}

// ID returns that of the install.
func (r *Record) ID() ID { return r.id }

// FieldManager returns the manager of the fields that the install adds to preexisting objects.
func (r *Record) FieldManager() string { return cmp.Or(r.fieldManager, r.id.String()) }

// update runs edit under the lock, and saves the record if that has changed it.
func (r *Record) update(ctx context.Context, edit func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
	if err := r.save(ctx); err != nil {
		return fmt.Errorf("cannot record what is installed: %w", err)
	}
	return nil
}

// save deletes the Secret of an empty record.
func (r *Record) save(ctx context.Context) error {
	encoded, err := json.Marshal(document{Format: recordFormat, Components: r.entries, Host: r.Host, FieldManager: r.fieldManager})
	if err != nil {
		return err
	}
	if bytes.Equal(encoded, r.saved) {
		return nil
	}
	if len(r.entries) == 0 {
		if err := r.secrets.Delete(ctx, r.id.String(), metav1.DeleteOptions{}); lookup.IgnoreNotFound(err) != nil {
			return err
		}
		r.saved = nil
		return nil
	}
	stored := &corev1.Secret{Type: secretType, Data: map[string][]byte{secretKey: encoded}}
	stored.Name = r.id.String()
	_, err = r.secrets.Update(ctx, stored, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = r.secrets.Create(ctx, stored, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	r.saved = encoded
	return nil
}

// Clear forgets everything, and deletes the Secret.
func (r *Record) Clear(ctx context.Context) error {
	return r.update(ctx, func() { r.entries = nil })
}

func (r *Record) anyEntry(test func(*entry) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.entries, test)
}

// IsEmpty reports whether no component has been recorded.
func (r *Record) IsEmpty() bool { return !r.anyEntry(func(*entry) bool { return true }) }

// Created reports whether the project created an object. ref has the UID of the object
// in the cluster, which may be someone else's that has taken the name.
func (r *Record) Created(ref manifest.Ref) bool {
	return r.CreatedAny(func(ours manifest.Ref) bool { return ours.Same(ref) && (ours.UID == "" || ours.UID == ref.UID) })
}

// CreatedAny reports whether the project created an object that passes a test.
func (r *Record) CreatedAny(test func(manifest.Ref) bool) bool {
	return r.anyEntry(func(e *entry) bool { return slices.ContainsFunc(e.Created, test) })
}

// HasRelease reports whether the project installed a Helm release.
func (r *Record) HasRelease(release helm.Release) bool {
	return r.anyEntry(func(e *entry) bool { return e.hasRelease(release) })
}

// HasHook reports whether an object is a hook of one of the project's Helm releases.
func (r *Record) HasHook(ref manifest.Ref) bool {
	return r.anyEntry(func(e *entry) bool { return ref.In(e.Hooks) })
}

// ForgetCreated takes objects off every component's list, because a Helm release has adopted them.
func (r *Record) ForgetCreated(ctx context.Context, refs []manifest.Ref) error {
	return r.update(ctx, func() {
		for _, e := range r.entries {
			e.Created = without(e.Created, refs)
		}
	})
}

// entryOf returns a copy of a component's entry, which is empty if it has none.
func (r *Record) entryOf(name string) entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if e.Name == name {
			return *e
		}
	}
	return entry{}
}
