// Package integration is an ordinary envtest suite, which knows nothing of seatrial.
package integration

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// With no kubelet, a test plays its part and writes a pod's status.
func TestPodStatus(t *testing.T) {
	testEnv := &envtest.Environment{}
	config, err := testEnv.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = testEnv.Stop() }()
	client := kubernetes.NewForConfigOrDie(config)
	version, err := client.ServerVersion()
	if err != nil {
		t.Fatal(err)
	}
	t.Log("the API server is", version)

	pods := client.CoreV1().Pods("default")
	pod, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "example.com/web"}}},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	pod.Status.Phase = corev1.PodRunning
	pod, err = pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if pod.Status.Phase != corev1.PodRunning {
		t.Errorf("the pod is %s, want Running", pod.Status.Phase)
	}
}
