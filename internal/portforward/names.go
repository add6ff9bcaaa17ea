package portforward

import (
	"cmp"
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

	"github.com/seatrial/seatrial/internal/ingress"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// lag is how long a name waits for a pod: endpoints follow readiness by a moment.
const lag = 2 * time.Second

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

// Dial takes a host that it Has.
func (n Names) Dial(ctx context.Context, host, port string) (net.Conn, error) {
	to, hostname := config.Destination{Kind: config.ToService, Port: port}, ""
	if parts := serviceName.FindStringSubmatch(strings.ToLower(host)); parts != nil {
		hostname, to.Name, to.Namespace = parts[1], parts[2], parts[3]
	} else if target, _ := n.Hosts.Target(host); target == config.FirstNode {
		return n.dialNode(ctx, intstr.Parse(port).IntVal)
	} else {
		to.Namespace, to.Name, _ = strings.Cut(target, "/")
	}
	return dial(ctx, n.Client, lag, to, hostname)
}

func dial(ctx context.Context, client *kube.Client, patience time.Duration, to config.Destination, hostname string) (net.Conn, error) {
	return dialPatiently(ctx, client, patience, func(ctx context.Context) (Endpoint, error) { return Resolve(ctx, client.Typed, to, hostname) })
}

// dialNode goes to whatever has the port on the first node.
func (n Names) dialNode(ctx context.Context, port int32) (net.Conn, error) {
	to, err := n.holderOf(ctx, port)
	switch {
	case err != nil:
		return nil, err
	case to.Name != "":
		return dial(ctx, n.Client, lag, to, "")
	case port != ingress.HTTPPort && port != ingress.HTTPSPort:
		return nil, fmt.Errorf("port %d of the first node is neither a pod's hostPort nor a Service's nodePort", port)
	}
	server := ingress.Server{Client: n.Client.Typed, Dial: func(ctx context.Context, to config.Destination) (net.Conn, error) {
		return dial(ctx, n.Client, lag, to, "")
	}}
	ours, theirs := net.Pipe()
	go func() { _ = server.Serve(&oneConn{next: theirs}, int(port)) }()
	return ours, nil
}

// holderOf returns no name for a port that nothing has.
func (n Names) holderOf(ctx context.Context, port int32) (holder config.Destination, err error) {
	core := n.Client.Typed.CoreV1()
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil || len(nodes.Items) == 0 {
		return holder, cmp.Or(err, errors.New("the cluster has no node"))
	}
	pods, podsErr := core.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + nodes.Items[0].Name})
	services, err := core.Services("").List(ctx, metav1.ListOptions{})
	if err = cmp.Or(podsErr, err); err != nil {
		return holder, err
	}
	for _, service := range services.Items {
		for _, listed := range service.Spec.Ports {
			if listed.NodePort == port && listed.Protocol == corev1.ProtocolTCP {
				return config.Destination{Kind: config.ToService, Namespace: service.Namespace, Name: service.Name, Port: strconv.Itoa(int(listed.Port))}, nil
			}
		}
	}
	// The API server gives a hostPort to each port of a pod on the node's network.
	for _, pod := range pods.Items {
		for _, listed := range portsOf(pod) {
			if listed.HostPort == port {
				return config.Destination{Kind: config.ToPod, Namespace: pod.Namespace, Name: pod.Name, Port: strconv.Itoa(int(listed.ContainerPort))}, nil
			}
		}
	}
	return holder, nil
}

// oneConn is a listener that has a single connection.
type oneConn struct{ next net.Conn }

func (l *oneConn) Accept() (conn net.Conn, err error) {
	if conn, l.next = l.next, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*oneConn) Close() error   { return nil }
func (*oneConn) Addr() net.Addr { return &net.TCPAddr{} }
