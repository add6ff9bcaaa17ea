package addons

import (
	"context"
	"errors"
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

// ingresses holds the first node's ports only while there is something to serve,
// so that a user's own controller can have them otherwise.
type ingresses struct {
	*addons
	mu        sync.Mutex
	listeners map[int]net.Listener
}

func (a *addons) startIngress(ctx context.Context) error {
	g := &ingresses{addons: a, listeners: map[int]net.Listener{}}
	objects, classes := a.informers.Networking().V1().Ingresses().Informer(), a.informers.Networking().V1().IngressClasses().Informer()
	again, err := follow(ctx, objects, g.sync)
	if err != nil {
		return err
	}
	recheck := func(any) { again() }
	_, objectsErr := objects.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(any) { _ = g.holdPorts() }})
	_, classesErr := classes.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: recheck, DeleteFunc: recheck})
	return errors.Join(objectsErr, classesErr)
}

func (g *ingresses) isOurs(object any) bool {
	return ingress.Unclaimed(object.(*networkingv1.Ingress), g.informers.Networking().V1().IngressClasses().Informer().GetStore().ListKeys())
}

func (g *ingresses) holdPorts() error {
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
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(endpoint.Address, strconv.Itoa(int(endpoint.Port))))
}

// sync leaves an address that someone else wrote.
func (g *ingresses) sync(ctx context.Context, object *networkingv1.Ingress) error {
	if err := g.holdPorts(); err != nil && g.isOurs(object) {
		g.events.Event(object, corev1.EventTypeWarning, "PortTaken", "the embedded cluster cannot serve this on its first node: "+err.Error())
		return err
	}
	ours := []networkingv1.IngressLoadBalancerIngress{{IP: network.NodeIP(0).String()}}
	object = object.DeepCopy()
	switch published := &object.Status.LoadBalancer.Ingress; {
	case g.isOurs(object) && len(*published) == 0:
		*published = ours
		g.warnOfAnnotations(object)
	case !g.isOurs(object) && reflect.DeepEqual(*published, ours) && g.wrote(object):
		*published = nil
	default:
		return nil
	}
	_, err := g.client.NetworkingV1().Ingresses(object.Namespace).UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: ingressManager})
	return err
}

const ingressManager = "seatrial-ingress"

// wrote tells our address from the same one of a controller on the first node.
func (g *ingresses) wrote(object *networkingv1.Ingress) bool {
	return slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == ingressManager })
}

func (g *ingresses) warnOfAnnotations(object *networkingv1.Ingress) {
	ignored := slices.DeleteFunc(slices.Sorted(maps.Keys(object.Annotations)), func(key string) bool { return !strings.Contains(key, "ingress.kubernetes.io/") })
	if len(ignored) > 0 {
		g.events.Event(object, corev1.EventTypeWarning, reasonNotEnforced, "the embedded cluster serves this without its "+strings.Join(ignored, ", "))
	}
}
