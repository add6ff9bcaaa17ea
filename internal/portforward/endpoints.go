// Package portforward lets programs on the user's machine connect to what runs in a
// cluster. All of it goes through the API server, so it works on every provider.
package portforward

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/project/config"
)

// Endpoint is a port of a pod that is ready.
type Endpoint struct {
	// Pod is empty for an address that a Service merely lists.
	Pod     types.NamespacedName
	Address string
	Port    int32
}

// Resolve picks one of a destination's ready endpoints at random. For a Service,
// a host name that is not empty picks the pod with that name.
func Resolve(ctx context.Context, client kubernetes.Interface, to config.Destination, hostname string) (Endpoint, error) {
	found, err := readyEndpoints(ctx, client, to, hostname)
	if err != nil {
		return Endpoint{}, fmt.Errorf("%s: %w", to, err)
	}
	if len(found) == 0 {
		return Endpoint{}, fmt.Errorf("%s: no pod of it is ready with that port", to)
	}
	return found[rand.IntN(len(found))], nil
}

func readyEndpoints(ctx context.Context, client kubernetes.Interface, to config.Destination, hostname string) ([]Endpoint, error) {
	if to.Kind == config.ToService {
		return serviceEndpoints(ctx, client, to, hostname)
	}
	return podEndpoints(ctx, client, to)
}

func serviceEndpoints(ctx context.Context, client kubernetes.Interface, to config.Destination, hostname string) ([]Endpoint, error) {
	service, err := client.CoreV1().Services(to.Namespace).Get(ctx, to.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil, fmt.Errorf("it is only another name for %s; use that", service.Spec.ExternalName)
	}
	portIn, err := choosePort(service, to.Port)
	if err != nil {
		return nil, err
	}
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + to.Name}
	list, err := client.DiscoveryV1().EndpointSlices(to.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	var found []Endpoint
	for _, slice := range list.Items {
		for _, listed := range slice.Endpoints {
			endpoint := Endpoint{Address: listed.Addresses[0], Port: portIn(slice)}
			if target := listed.TargetRef; target != nil && target.Kind == "Pod" {
				endpoint.Pod = types.NamespacedName{Namespace: cmp.Or(target.Namespace, to.Namespace), Name: target.Name}
			}
			named := hostname == "" || hostname == ptr.Deref(listed.Hostname, strings.ReplaceAll(endpoint.Address, ".", "-"))
			if named && endpoint.Port != 0 && ptr.Deref(listed.Conditions.Ready, true) {
				found = append(found, endpoint)
			}
		}
	}
	return found, nil
}

// choosePort finds a Service's port by its number or name. It returns a function
// that gives the pods' port in an EndpointSlice, or 0 if the slice lacks it.
func choosePort(service *corev1.Service, wanted string) (func(discoveryv1.EndpointSlice) int32, error) {
	// A headless Service's name stands for the pods themselves, so a number is a port of theirs.
	if number := intstr.Parse(wanted); number.Type == intstr.Int && service.Spec.ClusterIP == corev1.ClusterIPNone {
		return func(discoveryv1.EndpointSlice) int32 { return number.IntVal }, nil
	}
	var known []string
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			continue
		}
		number := strconv.Itoa(int(port.Port))
		if wanted == number || wanted == port.Name {
			return func(slice discoveryv1.EndpointSlice) int32 { return portNamed(slice, port.Name) }, nil
		}
		known = append(known, strings.TrimSpace(number+" "+port.Name))
	}
	return nil, fmt.Errorf("it has no such TCP port; it has: %s", cmp.Or(strings.Join(known, ", "), "none"))
}

func portNamed(slice discoveryv1.EndpointSlice, name string) int32 {
	for _, port := range slice.Ports {
		if ptr.Deref(port.Name, "") == name {
			return ptr.Deref(port.Port, 0)
		}
	}
	return 0
}

func podEndpoints(ctx context.Context, client kubernetes.Interface, to config.Destination) ([]Endpoint, error) {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + to.Name}
	if to.Kind == config.ToDeployment {
		deployment, err := client.AppsV1().Deployments(to.Namespace).Get(ctx, to.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		options = metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)}
	}
	list, err := client.CoreV1().Pods(to.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	var found []Endpoint
	for _, pod := range list.Items {
		number := intstr.Parse(to.Port).IntVal
		for _, port := range tcpPorts(pod) {
			if port.Name == to.Port {
				number = port.ContainerPort
			}
		}
		if number != 0 && podutils.IsPodReady(&pod) && pod.DeletionTimestamp == nil {
			found = append(found, endpointOf(pod, number))
		}
	}
	return found, nil
}

func endpointOf(pod corev1.Pod, port int32) Endpoint {
	return Endpoint{Pod: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, Address: pod.Status.PodIP, Port: port}
}

func tcpPorts(pod corev1.Pod) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		ports = append(ports, container.Ports...)
	}
	return slices.DeleteFunc(ports, func(port corev1.ContainerPort) bool { return port.Protocol != corev1.ProtocolTCP })
}
