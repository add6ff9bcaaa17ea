package host

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/accept"
)

const (
	// holdLimit is how long a connection waits for a command that has not started.
	holdLimit = 30 * time.Second
	// listenDelay is how long after its first sign of life a program may take to open its other ports.
	listenDelay = 2 * time.Second
	// releaseTime is how long a killed program may keep its ports.
	releaseTime = 500 * time.Millisecond
)

// listenFlag matches a flag such as --metrics-bind-address=:8443 or --webhook-port 9443.
var listenFlag = regexp.MustCompile(`-(?:metrics|webhook|health|probe)[\w-]*(?:addr|address|port)[= ](?:\S*:)?([1-9]\d*)(?: |$)`)

// PortsOf returns those on which the container is expected to serve.
func (r *Runner) PortsOf(ctx context.Context, pod corev1.PodTemplateSpec) ([]int, error) {
	services, err := r.Client.Typed.CoreV1().Services(r.Deployment.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	ports := sets.New(servedPorts(pod, r.Container, services.Items)...)
	for port := range r.Ports {
		ports.Insert(port)
	}
	return sets.List(ports), nil
}

// servedPorts counts the ports of the pod's Services too, since a container need not declare them.
func servedPorts(pod corev1.PodTemplateSpec, name string, services []corev1.Service) []int {
	own, others := sets.New[int](), sets.New[int]()
	for _, service := range services {
		if len(service.Spec.Selector) == 0 || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			continue
		}
		for _, port := range service.Spec.Ports {
			if port.Protocol == corev1.ProtocolTCP {
				own.Insert(int(port.TargetPort.IntVal))
			}
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name == name {
			own.Insert(declaredPorts(container)...)
		} else {
			others.Insert(declaredPorts(container)...)
		}
	}
	// A port that is given by its name has the number 0.
	return sets.List(own.Difference(others).Delete(0))
}

func declaredPorts(container corev1.Container) []int {
	var ports []int
	for _, port := range container.Ports {
		if port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, int(port.ContainerPort))
		}
	}
	for _, match := range listenFlag.FindAllStringSubmatch(strings.Join(kube.Arguments(container), " "), -1) {
		if port, err := strconv.ParseUint(match[1], 10, 16); err == nil {
			ports = append(ports, int(port))
		}
	}
	return ports
}

// LocalPort returns the port of this machine's that one of the pod's leads to.
func (c Command) LocalPort(port int) int { return cmp.Or(c.Ports[port], port) }

// CheckPorts fails if another program would get the connections to one of the pod's ports.
func (r *Runner) CheckPorts(ctx context.Context, ports []int) error {
	ctx, cancel := context.WithTimeout(ctx, releaseTime)
	defer cancel()
	taken := -1
	_ = kube.Poll(ctx, func() (bool, error) {
		taken = slices.IndexFunc(ports, r.answers)
		return taken < 0, nil
	})
	if taken < 0 {
		return nil
	}
	port := ports[taken]
	remedy := fmt.Sprintf("stop that program, or have the command listen on another port and add --map-port %d=PORT", port)
	if r.Declared {
		remedy = "stop that program"
	}
	return input.Errorf(input.Position{}, "%s serves on port %d, and another program listens on this machine's port %d; %s",
		r.Deployment, port, r.LocalPort(port), remedy)
}

func (r *Runner) answers(port int) bool {
	conn, err := r.dial(port)
	return err == nil && conn.Close() == nil
}

// dial connects to where the command listens for one of the pod's ports.
func (r *Runner) dial(port int) (net.Conn, error) {
	if !r.Isolated {
		return DialLocal(r.LocalPort(port))
	}
	conn, err := control.Dial(context.Background(), r.dir, InboundSocket(port))
	if err != nil {
		return nil, err
	}
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// DialLocal connects to a port on loopback.
func DialLocal(port int) (net.Conn, error) { return net.Dial("tcp", "localhost:"+strconv.Itoa(port)) }

// serveConnection answers control.ConnectToHost. The cluster reaches no port of this machine but the pod's.
func (r *Runner) serveConnection(w http.ResponseWriter, request *http.Request) {
	port, _ := strconv.Atoi(request.PathValue("port"))
	r.mu.Lock()
	isPods := r.ports[port]
	r.mu.Unlock()
	if !isPods {
		http.NotFound(w, request)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), holdLimit)
	defer cancel()
	var server net.Conn
	err := kube.PollEvery(ctx, pollInterval, func() (done bool, err error) {
		mayListenSoon := r.mayListenSoon()
		if server, err = r.dial(port); err != nil && mayListenSoon {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	client, err := control.AcceptStream(w)
	if err != nil {
		_ = server.Close()
		return
	}
	_ = accept.Join(client, server)
}

func (r *Runner) mayListenSoon() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.current
	if a == nil || a.wanted.Err() != nil {
		return !r.closing
	}
	return a.failure == "" && (a.started.IsZero() || time.Since(a.started) < listenDelay)
}

// outboundPorts are those of this machine's that an isolated command can reach: the API server's and the proxy's.
func (r *Runner) outboundPorts() []int {
	return []int{portOf(r.Client.REST.Host), portOf(r.proxy.URL())}
}

func portOf(address string) int {
	parsed, err := url.Parse(address)
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(parsed.Port())
	return port
}

// letOut serves the sockets through which an isolated command reaches those ports, until ctx ends.
func (r *Runner) letOut(ctx context.Context) error {
	if !r.Isolated {
		return nil
	}
	for _, port := range r.outboundPorts() {
		listener, err := control.Listen(r.dir, OutboundSocket(port))
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		go accept.Forward(listener, func() (io.ReadWriteCloser, error) { return DialLocal(port) })
	}
	return nil
}
