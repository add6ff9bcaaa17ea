package resourcemetrics

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// These listers ask the API server each time. Informers would cost memory in every cluster, and few read metrics.

// podLister gives the metadata of running pods.
type podLister struct {
	client    kubernetes.Interface
	namespace string
}

func (l podLister) ByNamespace(namespace string) cache.GenericNamespaceLister {
	return podLister{client: l.client, namespace: namespace}
}

func (l podLister) List(selector labels.Selector) ([]runtime.Object, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	options := metav1.ListOptions{LabelSelector: selector.String(), FieldSelector: "status.phase=" + string(corev1.PodRunning)}
	list, err := l.client.CoreV1().Pods(l.namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	pods := make([]runtime.Object, len(list.Items))
	for i := range list.Items {
		pods[i] = &metav1.PartialObjectMetadata{ObjectMeta: list.Items[i].ObjectMeta}
	}
	return pods, nil
}

// Get returns nil for a pod that is not running, which the handler reports as not found.
func (l podLister) Get(name string) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	pod, err := l.client.CoreV1().Pods(l.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || pod.Status.Phase != corev1.PodRunning {
		return nil, err
	}
	return &metav1.PartialObjectMetadata{ObjectMeta: pod.ObjectMeta}, nil
}

type nodeLister struct{ client kubernetes.Interface }

func (l nodeLister) List(selector labels.Selector) ([]*corev1.Node, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	list, err := l.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	nodes := make([]*corev1.Node, len(list.Items))
	for i := range list.Items {
		nodes[i] = &list.Items[i]
	}
	return nodes, nil
}

func (l nodeLister) Get(name string) (*corev1.Node, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return l.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}
