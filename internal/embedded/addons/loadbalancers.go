package addons

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/embedded/network"
)

var balancerRange = netip.MustParsePrefix(network.LoadBalancerRange)

// balancers gives LoadBalancer Services addresses. The proxies do the rest.
type balancers struct {
	*addons
	// owners has the allocated addresses. The statuses in the cache may lag behind it.
	owners map[netip.Addr]cache.ObjectName
	last   netip.Addr
	// enqueueAll syncs every Service again, since one may be waiting for an address that became free.
	enqueueAll func()
}

func (a *addons) startLoadBalancers(ctx context.Context) error {
	b := newBalancers(a)
	services := a.informers.Core().V1().Services().Informer()
	controller, err := startController(ctx, services, b.sync)
	if err != nil {
		return err
	}
	b.enqueueAll = controller.enqueueAll
	_, err = services.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(any) { b.enqueueAll() }})
	return err
}

func newBalancers(a *addons) *balancers {
	return &balancers{addons: a, owners: map[netip.Addr]cache.ObjectName{}, last: balancerRange.Addr()}
}

// needsAddress leaves a Service with a class to that class's controller.
func needsAddress(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && service.Spec.LoadBalancerClass == nil
}

func (b *balancers) sync(ctx context.Context, service *corev1.Service) error {
	before := maps.Clone(b.owners)
	defer func() {
		if !maps.Equal(before, b.owners) {
			b.enqueueAll()
		}
	}()
	b.releaseUnused()
	if !needsAddress(service) {
		return nil
	}
	name := cache.MetaObjectToName(service)
	published := service.Status.LoadBalancer.Ingress
	held := b.release(name)
	address, err := b.choose(service, held)
	if err != nil {
		b.events.Event(service, corev1.EventTypeWarning, "AllocationFailed", err.Error())
		if len(published) == 0 {
			return nil
		}
		return b.publish(ctx, service, nil)
	}
	b.owners[address] = name
	// An address that a test wrote into the status stays, until there is a reason to change it.
	unchanged := address == held && service.Spec.LoadBalancerIP == ""
	if len(published) > 0 && (unchanged || published[0].IP == address.String()) {
		return nil
	}
	return b.publish(ctx, service, []corev1.LoadBalancerIngress{{IP: address.String()}})
}

func (b *balancers) publish(ctx context.Context, service *corev1.Service, ingress []corev1.LoadBalancerIngress) error {
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = ingress
	_, err := b.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}

// releaseUnused frees the addresses of Services that are gone or need none any more.
func (b *balancers) releaseUnused() {
	services := b.informers.Core().V1().Services().Lister()
	maps.DeleteFunc(b.owners, func(_ netip.Addr, owner cache.ObjectName) bool {
		current, err := services.Services(owner.Namespace).Get(owner.Name)
		return err != nil || !needsAddress(current)
	})
}

// release frees a Service's address and returns it, or the zero address if it had none.
func (b *balancers) release(name cache.ObjectName) netip.Addr {
	for address, owner := range b.owners {
		if owner == name {
			delete(b.owners, address)
			return address
		}
	}
	return netip.Addr{}
}

// choose returns the address that a Service asks for, or else the one that it held, or else the next free one.
func (b *balancers) choose(service *corev1.Service, held netip.Addr) (netip.Addr, error) {
	if wanted := service.Spec.LoadBalancerIP; wanted != "" {
		address, err := netip.ParseAddr(wanted)
		if err != nil || !address.Is4() || !address.IsGlobalUnicast() || network.InUse(address) {
			return netip.Addr{}, fmt.Errorf("loadBalancerIP %q must be an IPv4 address that the cluster does not use, such as one in %s",
				wanted, balancerRange)
		}
		if owner, taken := b.owners[address]; taken {
			return netip.Addr{}, fmt.Errorf("loadBalancerIP %s is taken by the Service %s", wanted, owner)
		}
		return address, nil
	}
	if held.IsValid() {
		return held, nil
	}
	for range 1 << (32 - balancerRange.Bits()) {
		b.last = b.last.Next()
		if !balancerRange.Contains(b.last) {
			b.last = balancerRange.Addr().Next()
		}
		if _, taken := b.owners[b.last]; !taken {
			return b.last, nil
		}
	}
	return netip.Addr{}, errors.New("no address is left in " + network.LoadBalancerRange)
}
