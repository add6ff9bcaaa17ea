package seatrial

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const setUpLimit = 30 * time.Second

// Client returns one that acts as a user, or with no name as the default user.
// If the test fails, each request that was forbidden is logged with the rule
// that would allow it.
func (e *Environment) Client(t testing.TB, user string) client.WithWatch {
	t.Helper()
	config, err := e.Config(user)
	if err != nil {
		t.Fatal(err)
	}
	config.Wrap(logRefusals(t))
	made, err := client.NewWithWatch(config, client.Options{Scheme: cmp.Or(e.Scheme, scheme.Scheme)})
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// Namespace has the default user make a fresh one, which takes pods at once and
// is deleted when the test ends.
func (e *Environment) Namespace(t testing.TB) string {
	t.Helper()
	c := e.Client(t, "")
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	namespace.SetGenerateName("test-")
	if err := c.Create(t.Context(), namespace); err != nil {
		t.Fatalf("cannot make a namespace: %v", err)
	}
	deleteAfter(t, c, namespace)
	ctx, cancel := context.WithTimeout(t.Context(), setUpLimit)
	defer cancel()
	account := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"namespace": namespace.GetName(), "name": "default"},
	}}
	// A limited user may not be allowed to look.
	if err := Wait(ctx, c, account, func() bool { return true }); err != nil && !apierrors.IsForbidden(err) {
		t.Fatal(err)
	}
	return namespace.GetName()
}

// Apply sends the objects in YAML files by server-side apply, and returns them as
// stored. Those that name no namespace go in the given one. Those that were not
// there before are deleted when the test ends.
func Apply(t testing.TB, c client.Client, namespace string, files ...string) []*unstructured.Unstructured {
	t.Helper()
	var applied []*unstructured.Unstructured
	for _, file := range files {
		objects, err := readObjects(file)
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, object := range objects {
			if namespaced, _ := c.IsObjectNamespaced(object); namespaced {
				object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
			}
			err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object.DeepCopy())
			isNew := err != nil && client.IgnoreNotFound(err) == nil
			desired := client.ApplyConfigurationFromUnstructured(object)
			if err := c.Apply(t.Context(), desired, client.FieldOwner("seatrial-test"), client.ForceOwnership); err != nil {
				t.Fatalf("%s: %s %s: %v", file, object.GetKind(), object.GetName(), err)
			}
			if applied = append(applied, object); isNew {
				deleteAfter(t, c, object.DeepCopy())
			}
		}
	}
	return applied
}

func readObjects(file string) (objects []*unstructured.Unstructured, err error) {
	content, err := os.ReadFile(file)
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(content), 4096); err == nil; {
		var fields map[string]any
		if err = decoder.Decode(&fields); len(fields) > 0 {
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, errors.New("the file holds no object")
	}
	return objects, nil
}

func deleteAfter(t testing.TB, c client.Client, object *unstructured.Unstructured) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), setUpLimit)
		defer cancel()
		if err := c.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
			t.Logf("%s %s stays: %v", object.GetKind(), object.GetName(), err)
		}
	})
}
