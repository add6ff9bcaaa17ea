package portforward

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/ingress"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// endpointsDelay is how long a connection by name waits for a pod, since endpoints follow readiness by a moment.
const endpointsDelay = 2 * time.Second

// serviceName matches [HOSTNAME.]SERVICE.NAMESPACE.svc[.cluster.local].
var serviceName = regexp.MustCompile(`^(?:([a-z0-9-]+)\.)?([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\.cluster\.local)?\.?$`)

// Names connects to the cluster's host names.
type Names struct {
	Client *kube.Client
	Hosts  config.Hosts
}

// Has reports whether a host is in the cluster.
func (n Names) Has(host string) bool {
	_, listed := n.Hosts.Target(host)
	return listed || serviceName.MatchString(strings.ToLower(host))
}

// Dial connects to a host for which Has is true.
func (n Names) Dial(ctx context.Context, host, port string) (net.Conn, error) {
	to, hostname, isService := n.serviceFor(host, port)
	if !isService {
		return n.dialNode(ctx, intstr.Parse(port).IntVal)
	}
	return dial(ctx, n.Client, loadaware.Stretch(endpointsDelay), to, hostname)
}

// serviceFor returns the Service that a host leads to, and the host name of a pod if it
// names one. A host that is not a Service's leads to the first node.
func (n Names) serviceFor(host, port string) (to config.Destination, hostname string, isService bool) {
	if parts := serviceName.FindStringSubmatch(strings.ToLower(host)); parts != nil {
		return config.Destination{Kind: config.ToService, Namespace: parts[3], Name: parts[2], Port: port}, parts[1], true
	}
	target, _ := n.Hosts.Target(host)
	if target == config.FirstNode {
		return config.Destination{}, "", false
	}
	namespace, name, _ := strings.Cut(target, "/")
	return config.Destination{Kind: config.ToService, Namespace: namespace, Name: name, Port: port}, "", true
}

// dial connects to a destination, and waits up to timeout for a pod that accepts.
func dial(ctx context.Context, client *kube.Client, timeout time.Duration, to config.Destination, hostname string) (net.Conn, error) {
	return dialWithRetries(ctx, timeout, func(ctx context.Context) (podStream, error) {
		endpoint, err := Resolve(ctx, client.Typed, to, hostname)
		if err != nil {
			return nil, err
		}
		return dialPod(client, endpoint)
	})
}

// dialNode connects to what has a port of the first node: a nodePort, a hostPort, or the Ingresses.
func (n Names) dialNode(ctx context.Context, port int32) (net.Conn, error) {
	to, err := ownerOfNodePort(ctx, n.Client.Typed, port)
	switch {
	case err != nil:
		return nil, err
	case to.Name != "":
		return dial(ctx, n.Client, loadaware.Stretch(endpointsDelay), to, "")
	case port != ingress.HTTPPort && port != ingress.HTTPSPort:
		return nil, fmt.Errorf("port %d of the first node is neither a pod's hostPort nor a Service's nodePort", port)
	}
	server := ingress.Server{Client: n.Client.Typed, Dial: func(ctx context.Context, to config.Destination) (net.Conn, error) {
		return dial(ctx, n.Client, loadaware.Stretch(endpointsDelay), to, "")
	}}
	ours, theirs := net.Pipe()
	go func() { _ = server.Serve(&oneConn{next: theirs}, int(port)) }()
	return ours, nil
}

// ownerOfNodePort returns the Service or pod that has a port of the first node. The name is empty if there is none.
func ownerOfNodePort(ctx context.Context, client kubernetes.Interface, port int32) (config.Destination, error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return config.Destination{}, err
	}
	if len(nodes.Items) == 0 {
		return config.Destination{}, errors.New("the cluster has no node")
	}
	onFirstNode := metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + nodes.Items[0].Name}
	pods, err := client.CoreV1().Pods("").List(ctx, onFirstNode)
	if err != nil {
		return config.Destination{}, err
	}
	services, err := client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return config.Destination{}, err
	}
	for _, service := range services.Items {
		for _, listed := range service.Spec.Ports {
			if listed.NodePort == port && listed.Protocol == corev1.ProtocolTCP {
				return destination(config.ToService, service.ObjectMeta, listed.Port), nil
			}
		}
	}
	// The API server gives a hostPort to each port of a pod on the node's network.
	for _, pod := range pods.Items {
		for _, listed := range tcpPorts(pod) {
			if listed.HostPort == port {
				return destination(config.ToPod, pod.ObjectMeta, listed.ContainerPort), nil
			}
		}
	}
	return config.Destination{}, nil
}

func destination(kind string, object metav1.ObjectMeta, port int32) config.Destination {
	return config.Destination{Kind: kind, Namespace: object.Namespace, Name: object.Name, Port: strconv.Itoa(int(port))}
}

// oneConn is a listener that has a single connection.
type oneConn struct{ next net.Conn }

func (l *oneConn) Accept() (net.Conn, error) {
	conn := l.next
	if conn == nil {
		return nil, net.ErrClosed
	}
	l.next = nil
	return conn, nil
}

func (*oneConn) Close() error   { return nil }
func (*oneConn) Addr() net.Addr { return &net.TCPAddr{} }
