package addons

import (
	"context"
	"maps"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/ingress"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/project/config"
)

// ingressManager is the field manager of the statuses that we write.
const ingressManager = "seatrial-ingress"

// ingresses serves the Ingresses that no other controller does. It listens on the first
// node only while there is one, so that a user's own controller can have the ports otherwise.
type ingresses struct {
	*addons
	mu        sync.Mutex
	listeners map[int]net.Listener
}

func (a *addons) startIngress(ctx context.Context) error {
	g := &ingresses{addons: a, listeners: map[int]net.Listener{}}
	objects := a.informers.Networking().V1().Ingresses().Informer()
	classes := a.informers.Networking().V1().IngressClasses().Informer()
	controller, err := startController(ctx, objects, g.sync)
	if err != nil {
		return err
	}
	if _, err := objects.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(any) { _ = g.syncListeners() }}); err != nil {
		return err
	}
	recheck := func(any) { controller.enqueueAll() }
	_, err = classes.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: recheck, DeleteFunc: recheck})
	return err
}

func (g *ingresses) isOurs(object any) bool {
	classes := g.informers.Networking().V1().IngressClasses().Informer().GetStore().ListKeys()
	return ingress.HasNoController(object.(*networkingv1.Ingress), classes)
}

// syncListeners opens the HTTP and HTTPS ports if there is an Ingress to serve, and closes them if there is none.
func (g *ingresses) syncListeners() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	wanted := slices.ContainsFunc(g.informers.Networking().V1().Ingresses().Informer().GetStore().List(), g.isOurs)
	for _, port := range []int{ingress.HTTPPort, ingress.HTTPSPort} {
		switch held := g.listeners[port]; {
		case !wanted && held != nil:
			_ = held.Close()
			delete(g.listeners, port)
		case wanted && held == nil:
			listener, err := g.ListenOnNode(port)
			if err != nil {
				return err
			}
			g.listeners[port] = listener
			go func() { _ = ingress.Server{Client: g.client, Dial: g.dial}.Serve(listener, port) }()
		}
	}
	return nil
}

func (g *ingresses) dial(ctx context.Context, to config.Destination) (net.Conn, error) {
	endpoint, err := portforward.Resolve(ctx, g.client, to, "")
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(network.IngressIP)}}
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort(endpoint.Address, strconv.Itoa(int(endpoint.Port))))
}

// sync publishes the first node's address in the status of an Ingress that we serve, and withdraws
// it from one that we serve no longer. It leaves alone an address that someone else wrote.
func (g *ingresses) sync(ctx context.Context, object *networkingv1.Ingress) error {
	if err := g.syncListeners(); err != nil && g.isOurs(object) {
		g.events.Event(object, corev1.EventTypeWarning, "PortTaken",
			"the embedded cluster cannot serve this on its first node: "+err.Error())
		return err
	}
	ours := []networkingv1.IngressLoadBalancerIngress{{IP: network.NodeIP(0).String()}}
	object = object.DeepCopy()
	switch published := &object.Status.LoadBalancer.Ingress; {
	case g.isOurs(object) && len(*published) == 0:
		*published = ours
		g.warnOfAnnotations(object)
	case !g.isOurs(object) && reflect.DeepEqual(*published, ours) && hasOurStatus(object):
		*published = nil
	default:
		return nil
	}
	options := metav1.UpdateOptions{FieldManager: ingressManager}
	_, err := g.client.NetworkingV1().Ingresses(object.Namespace).UpdateStatus(ctx, object, options)
	return err
}

// hasOurStatus tells whether we wrote the status, since a user's controller on the first node has the same address.
func hasOurStatus(object *networkingv1.Ingress) bool {
	return slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == ingressManager })
}

func (g *ingresses) warnOfAnnotations(object *networkingv1.Ingress) {
	var ignored []string
	for _, key := range slices.Sorted(maps.Keys(object.Annotations)) {
		if strings.Contains(key, "ingress.kubernetes.io/") {
			ignored = append(ignored, key)
		}
	}
	if len(ignored) > 0 {
		g.warnNotEnforced(object, "the embedded cluster serves this without its "+strings.Join(ignored, ", "))
	}
}
