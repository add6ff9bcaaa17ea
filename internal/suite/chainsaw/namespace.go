package chainsaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/templating"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// namespaceLeases keeps tests that name one namespace from deleting it under
// each other: the last to leave does.
type namespaceLeases struct{ byKey sync.Map }

type lease struct {
	mu    sync.Mutex
	users int
	// created is nil for a namespace that was there already, or is to be kept.
	created *unstructured.Unstructured
}

func (n *namespaceLeases) of(client *kube.Client, name string) *lease {
	found, _ := n.byKey.LoadOrStore(client.REST.Host+" "+name, &lease{})
	return found.(*lease)
}

// enterNamespace readies the test's namespace and arranges for its removal.
func (r *testRun) enterNamespace(ctx context.Context, s scope, wanted spec.Namespace) error {
	generated := "chainsaw-" + rand.String(8)
	object, err := buildNamespace(ctx, s, cmp.Or(wanted.Name, generated), wanted)
	if err != nil {
		return fmt.Errorf("cannot fill in the namespace's template: %w", err)
	}
	name, client := object.GetName(), s.cluster.admin
	r.result.Namespace = name
	held := r.namespaces.of(client, name)
	held.mu.Lock()
	defer held.mu.Unlock()
	if held.users++; held.users == 1 {
		limited, cancel := context.WithTimeoutCause(ctx, s.settings.Timeouts.Cleanup.Duration+s.settings.Timeouts.Apply.Duration, errTimedOut)
		defer cancel()
		held.created, err = makeNamespace(limited, client, object, name == generated)
	}
	if *s.settings.SkipDelete {
		held.created = nil
	}
	r.undo = append(r.undo, func(ctx context.Context) {
		held.mu.Lock()
		defer held.mu.Unlock()
		if held.users--; held.users > 0 || held.created == nil {
			return
		}
		r.deleteNow(ctx, s, "namespace", r.test.At, kube.Stored{Unstructured: held.created, Resource: namespaces}, func(ctx context.Context) error {
			if *wanted.FastDelete {
				return nil
			}
			return r.awaitNamespaceGone(ctx, client, held.created, name != generated)
		})
	})
	if err != nil {
		return fmt.Errorf("cannot make the namespace %s: %w", name, err)
	}
	return nil
}

func buildNamespace(ctx context.Context, s scope, name string, wanted spec.Namespace) (*unstructured.Unstructured, error) {
	object := unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}}
	if wanted.Template == nil {
		return &object, nil
	}
	s = s.with(spec.Settings{Compiler: wanted.Compiler}).bind("namespace", name)
	err := match.Guard(func() (err error) {
		object, err = templating.TemplateAndMerge(ctx, s.Compilers, object, s.Bindings, v1alpha1.NewProjection(wanted.Template))
		return err
	})
	return &object, err
}

// makeNamespace returns nil for one that was there already.
func makeNamespace(ctx context.Context, client *kube.Client, object *unstructured.Unstructured, isFresh bool) (created *unstructured.Unstructured, err error) {
	exists := false
	if !isFresh {
		err = client.Until(ctx, kube.Query{Resource: namespaces, Name: object.GetName()}, func(found []*unstructured.Unstructured) (bool, error) {
			exists = len(found) > 0
			return !exists || found[0].GetDeletionTimestamp() == nil, nil
		})
	}
	if exists && errors.Is(err, errTimedOut) {
		return nil, errors.New("an earlier one of that name is still being deleted")
	}
	if err == nil && !exists {
		if created, err = client.Dynamic.Resource(namespaces).Create(ctx, object, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	// A limited user on another cluster may not be allowed to look.
	if err := client.AwaitNamespace(ctx, object.GetName()); !apierrors.IsForbidden(err) {
		return created, err
	}
	return created, nil
}
