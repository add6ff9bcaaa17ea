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
	// owners is the truth; statuses in the cache may lag behind it.
	owners map[netip.Addr]cache.ObjectName
	last   netip.Addr
	again  func()
}

func (a *addons) startLoadBalancers(ctx context.Context) (err error) {
	b := &balancers{addons: a, owners: map[netip.Addr]cache.ObjectName{}, last: balancerRange.Addr()}
	services := a.informers.Core().V1().Services().Informer()
	if b.again, err = follow(ctx, services, b.sync); err != nil {
		return err
	}
	// Another Service may be waiting for the address.
	_, err = services.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(any) { b.again() }})
	return err
}

// A Service with a class belongs to another controller.
func isOurs(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && service.Spec.LoadBalancerClass == nil
}

func (b *balancers) sync(ctx context.Context, service *corev1.Service) error {
	before := maps.Clone(b.owners)
	defer func() {
		if !maps.Equal(before, b.owners) {
			b.again()
		}
	}()
	maps.DeleteFunc(b.owners, func(_ netip.Addr, owner cache.ObjectName) bool {
		current, err := b.informers.Core().V1().Services().Lister().Services(owner.Namespace).Get(owner.Name)
		return err != nil || !isOurs(current)
	})
	if !isOurs(service) {
		return nil
	}
	name := cache.MetaObjectToName(service)
	held := b.release(name)
	address, refusal := b.choose(service, held)
	var ingress []corev1.LoadBalancerIngress
	if refusal != nil {
		b.events.Event(service, corev1.EventTypeWarning, "AllocationFailed", refusal.Error())
	} else {
		b.owners[address], ingress = name, []corev1.LoadBalancerIngress{{IP: address.String()}}
	}
	// An address that a test wrote into the status stays, until there is a reason to change it.
	if published := service.Status.LoadBalancer.Ingress; len(published) == 0 && refusal != nil ||
		len(published) > 0 && (published[0].IP == address.String() || address == held && service.Spec.LoadBalancerIP == "") {
		return nil
	}
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = ingress
	_, err := b.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}

func (b *balancers) release(name cache.ObjectName) netip.Addr {
	for address, owner := range b.owners {
		if owner == name {
			delete(b.owners, address)
			return address
		}
	}
	return netip.Addr{}
}

func (b *balancers) choose(service *corev1.Service, held netip.Addr) (netip.Addr, error) {
	if wanted := service.Spec.LoadBalancerIP; wanted != "" {
		address, err := netip.ParseAddr(wanted)
		if err != nil || !address.Is4() || !address.IsGlobalUnicast() || network.InUse(address) {
			return netip.Addr{}, fmt.Errorf("loadBalancerIP %q must be an IPv4 address that the cluster does not use, such as one in %s", wanted, balancerRange)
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
		if b.last = b.last.Next(); !balancerRange.Contains(b.last) {
			b.last = balancerRange.Addr().Next()
		}
		if _, taken := b.owners[b.last]; !taken {
			return b.last, nil
		}
	}
	return netip.Addr{}, errors.New("no address is left in " + network.LoadBalancerRange)
}
