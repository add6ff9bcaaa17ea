package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/seatrial/seatrial/internal/install/inventory"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/readiness"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/kube"
)

// workloadKinds are those whose readiness is part of a Fingerprint.
var workloadKinds = []string{manifest.Deployment, manifest.StatefulSet, manifest.DaemonSet, manifest.Pod, manifest.Job}

// Fingerprint returns a text that changes when one of the installed objects is changed or deleted, or when a workload
// stops being ready. It takes one request for each kind, where an install takes several for each object.
func (i *Installer) Fingerprint(ctx context.Context) (string, error) {
	objects, err := inventory.ObjectsOf(ctx, i.Client, i.ID, "")
	if err != nil {
		return "", err
	}
	byKind := map[schema.GroupVersionKind][]corev1.ObjectReference{}
	for _, object := range objects {
		byKind[object.GroupVersionKind()] = append(byKind[object.GroupVersionKind()], object)
	}
	var mu sync.Mutex
	var lines []string
	err = steps.ForEach(ctx, slices.Collect(maps.Keys(byKind)), func(ctx context.Context, kind schema.GroupVersionKind) error {
		versions, err := i.versionsOf(ctx, kind)
		mu.Lock()
		defer mu.Unlock()
		for _, object := range byKind[kind] {
			// A cluster-wide object may be recorded with a namespace.
			namespaced := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
			clusterWide := types.NamespacedName{Name: object.Name}
			lines = append(lines, fmt.Sprintln(kind, namespaced, versions[namespaced], versions[clusterWide]))
		}
		return err
	})
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, lines))), err
}

func (i *Installer) versionsOf(ctx context.Context, kind schema.GroupVersionKind) (map[types.NamespacedName]string, error) {
	versions := map[types.NamespacedName]string{}
	mapping, err := i.Client.Mapping(ctx, kind)
	if err != nil {
		return versions, err
	}
	add := func(object metav1.Object, state string) {
		// Where there is a generation, a change of the status alone is no drift.
		version := object.GetResourceVersion()
		if object.GetGeneration() > 0 {
			version = fmt.Sprint(object.GetUID(), object.GetGeneration(),
				object.GetLabels(), object.GetAnnotations(), object.GetFinalizers())
		}
		versions[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = version + state
	}
	if !slices.Contains(workloadKinds, kind.GroupKind().String()) {
		return versions, listMetadata(ctx, i.Client, mapping, func(object metav1.Object) { add(object, "") })
	}
	list, err := i.Client.Dynamic.Resource(mapping.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return versions, err
	}
	for _, workload := range list.Items {
		add(&workload, fmt.Sprint(readiness.IsReady(manifest.Of(&workload))))
	}
	return versions, nil
}

func listMetadata(ctx context.Context, client *kube.Client, mapping *meta.RESTMapping, each func(metav1.Object)) error {
	lister, err := metadata.NewForConfigAndClient(client.REST, client.HTTP)
	if err != nil {
		return err
	}
	list, err := lister.Resource(mapping.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range list.Items {
		each(&list.Items[i])
	}
	return nil
}
