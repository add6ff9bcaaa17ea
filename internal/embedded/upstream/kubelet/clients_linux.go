package kubelet

import (
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/kubernetes/cmd/kubelet/app/options"
	"k8s.io/kubernetes/pkg/kubelet"
)

// useClients gives the kubelet its clients of the API server. If it made them itself, each update of its
// Node and Lease would time out after one status period, which is too soon for a busy machine. These
// have no limit but the server's own, since a connection within one machine does not go stale.
func useClients(dependencies *kubelet.Dependencies, server *options.KubeletServer) error {
	config, err := clientcmd.BuildConfigFromFlags("", server.KubeConfig)
	if err != nil {
		return err
	}
	config.ContentType = server.ContentType
	config.QPS, config.Burst = float32(server.KubeAPIQPS), int(server.KubeAPIBurst)
	dependencies.KubeClient, err = kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	config.QPS = -1
	unthrottled, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	dependencies.HeartbeatClient, dependencies.EventClient = unthrottled, unthrottled.CoreV1()
	return nil
}
