package e2e

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/kube"
)

const planAnnotation = "example.com/plan"

var configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

// racingPlan is what a ConfigMap of a generated test asks the controller to do, once.
type racingPlan struct {
	// AfterDeletion makes the controller wait until that ConfigMap is being deleted.
	AfterDeletion bool
	// Delay comes before each write.
	Delay  time.Duration
	Writes []modelWrite
}

func (p racingPlan) attachTo(document map[string]any) {
	document["metadata"].(map[string]any)["annotations"] = map[string]any{planAnnotation: string(must(json.Marshal(p)))}
}

func (w modelWrite) patch() []byte {
	if w.Verb == "release" {
		return []byte(releasePatch)
	}
	return must(json.Marshal(w.manifest()))
}

// startRacingController plays the operator in every namespace, until the test ends.
func startRacingController(t *testing.T, client *kube.Client) {
	ctx := t.Context()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	// A plan is unique in its namespace, because it ends with a marker of its own.
	started := map[string]bool{}
	react := func(object any) {
		source := object.(*corev1.ConfigMap)
		text := source.Annotations[planAnnotation]
		var plan racingPlan
		if json.Unmarshal([]byte(text), &plan) != nil || started[source.Namespace+text] {
			return
		}
		if plan.AfterDeletion && source.DeletionTimestamp == nil {
			return
		}
		started[source.Namespace+text] = true
		running.Go(func() {
			if err := plan.follow(ctx, client, source.Namespace); err != nil && ctx.Err() == nil {
				t.Errorf("the controller, in %s: %v", source.Namespace, err)
			}
		})
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.Typed.CoreV1().RESTClient(), configMaps.Resource, "", fields.Everything()),
		ObjectType:    &corev1.ConfigMap{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: react, UpdateFunc: func(_, object any) { react(object) }},
	})
	running.Go(func() { informer.RunWithContext(ctx) })
}

func (p racingPlan) follow(ctx context.Context, client *kube.Client, namespace string) error {
	resource := client.Dynamic.Resource(configMaps).Namespace(namespace)
	for _, w := range p.Writes {
		time.Sleep(p.Delay)
		var err error
		switch w.Verb {
		case "create":
			_, err = resource.Create(ctx, &unstructured.Unstructured{Object: w.manifest()}, metav1.CreateOptions{})
		case "delete":
			err = resource.Delete(ctx, w.Name, metav1.DeleteOptions{})
		default:
			_, err = resource.Patch(ctx, w.Name, types.MergePatchType, w.patch(), metav1.PatchOptions{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
