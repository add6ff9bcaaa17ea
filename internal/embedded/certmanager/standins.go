package certmanager

import (
	"context"

	"github.com/cert-manager/cert-manager/pkg/controller"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	manifests "github.com/seatrial/seatrial/internal/install/certmanager"
)

// standIns reports the pods of cert-manager's Deployments as ready. No node runs
// them: they are there for scripts to wait on, and this process does their work.
type standIns struct {
	client kubernetes.Interface
	pods   corelisters.PodLister
}

// newStandIns starts the controller's cache, but not the controller.
func newStandIns(ctx context.Context, shared *controller.Context) (controller.Interface, error) {
	factory := informers.NewSharedInformerFactoryWithOptions(shared.Client, 0,
		informers.WithNamespace(manifests.Namespace),
		informers.WithTweakListOptions(func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector("spec.schedulerName", manifests.Scheduler).String()
		}))
	pods := factory.Core().V1().Pods()
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[types.NamespacedName]())
	if _, err := pods.Informer().AddEventHandler(controller.QueuingEventHandler(queue)); err != nil {
		return nil, err
	}
	s := standIns{client: shared.Client, pods: pods.Lister()}
	factory.Start(ctx.Done())
	// A pod is queued only once it is in the cache, so there is no need to wait for the whole of that.
	return controller.NewController("stand-ins", shared.Metrics, s.markReady, nil, nil, queue), nil
}

func (s standIns) markReady(ctx context.Context, key types.NamespacedName) error {
	pod, err := s.pods.Pods(key.Namespace).Get(key.Name)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	pod = pod.DeepCopy()
	now := metav1.Now()
	pod.Status.Phase = corev1.PodRunning
	pod.Status.StartTime = &now
	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	_, err = s.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return client.IgnoreNotFound(err)
}
