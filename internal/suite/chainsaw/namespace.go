package chainsaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// sharedNamespaces counts the tests that use each namespace, so that only the last
// of them deletes it.
type sharedNamespaces struct{ byKey sync.Map }

type sharedNamespace struct {
	mu    sync.Mutex
	users int
	// created is nil for a namespace that was there already, or is to be kept.
	created *unstructured.Unstructured
}

func (n *sharedNamespaces) get(client *kube.Client, name string) *sharedNamespace {
	found, _ := n.byKey.LoadOrStore(client.REST.Host+" "+name, &sharedNamespace{})
	return found.(*sharedNamespace)
}

// enterNamespace creates the test's namespace if needed, and arranges for its deletion.
func (r *testRun) enterNamespace(ctx context.Context, s scope, wanted spec.Namespace) error {
	generated := "chainsaw-" + rand.String(8)
	object, err := buildNamespace(ctx, s, cmp.Or(wanted.Name, generated), wanted)
	if err != nil {
		return fmt.Errorf("cannot fill in the namespace's template: %w", err)
	}
	name := object.GetName()
	isGenerated := name == generated
	r.result.Namespace = name

	shared := r.namespaces.get(s.cluster.admin, name)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.users++
	r.cleanUps = append(r.cleanUps, func(ctx context.Context) { r.leaveNamespace(ctx, s, shared, *wanted.FastDelete, isGenerated) })
	if shared.users == 1 {
		// An earlier namespace of that name may have to finish terminating first.
		limit := s.settings.Timeouts.Cleanup.Duration + s.settings.Timeouts.Apply.Duration
		ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
		defer cancel()
		shared.created, err = ensureNamespace(ctx, s.cluster.admin, object, isGenerated)
	}
	// This also applies to a namespace that was created but did not become ready.
	if *s.settings.SkipDelete {
		shared.created = nil
	}
	if err != nil {
		return fmt.Errorf("cannot make the namespace %s: %w", name, err)
	}
	return nil
}

// leaveNamespace deletes the namespace if this run created it and no other test is using it.
func (r *testRun) leaveNamespace(ctx context.Context, s scope, shared *sharedNamespace, fastDelete, isGenerated bool) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.users--
	if shared.users > 0 || shared.created == nil {
		return
	}
	object := kube.Stored{Unstructured: shared.created, Resource: namespaces}
	r.deleteNow(ctx, s, "namespace", r.test.At, object, func(ctx context.Context) error {
		if fastDelete {
			return nil
		}
		return r.awaitNamespaceGone(ctx, s.cluster.admin, shared.created, !isGenerated)
	})
}

func buildNamespace(ctx context.Context, s scope, name string, wanted spec.Namespace) (*unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	object.SetAPIVersion("v1")
	object.SetKind("Namespace")
	object.SetName(name)
	if wanted.Template == nil {
		return &object, nil
	}
	return s.with(spec.Settings{Compiler: wanted.Compiler}).bind("namespace", name).mergeTemplate(ctx, object, wanted.Template)
}

// ensureNamespace returns once the namespace can run pods. It returns the namespace if
// it created it, even along with an error, so that the caller can delete it.
func ensureNamespace(
	ctx context.Context, client *kube.Client, object *unstructured.Unstructured, isGenerated bool,
) (*unstructured.Unstructured, error) {
	created, err := createNamespace(ctx, client, object, isGenerated)
	if err != nil {
		return nil, err
	}
	err = client.AwaitNamespace(ctx, object.GetName())
	if apierrors.IsForbidden(err) {
		return created, nil // A limited user on another cluster may not be allowed to check.
	}
	return created, err
}

// createNamespace returns nil for a namespace that exists already.
func createNamespace(
	ctx context.Context, client *kube.Client, object *unstructured.Unstructured, isGenerated bool,
) (*unstructured.Unstructured, error) {
	if !isGenerated {
		exists, err := namespaceExists(ctx, client, object.GetName())
		if err != nil || exists {
			return nil, err
		}
	}
	created, err := client.Dynamic.Resource(namespaces).Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil, nil
	}
	return created, err
}

// namespaceExists waits for a terminating namespace to go before it answers.
func namespaceExists(ctx context.Context, client *kube.Client, name string) (bool, error) {
	exists := false
	err := client.Until(ctx, kube.Query{Resource: namespaces, Name: name}, func(found []*unstructured.Unstructured) (bool, error) {
		exists = len(found) > 0
		return !exists || found[0].GetDeletionTimestamp() == nil, nil
	})
	if exists && errors.Is(err, errTimedOut) {
		return false, errors.New("an earlier one of that name is still being deleted")
	}
	return exists, err
}
