// Package webhookcache keeps the API server from calling webhooks by an outdated configuration.
//
// Admission caches each configuration, and drops it from that cache when it changes. A request that
// has read the configuration just before can store it again just after. It then stays until the next
// change, so a caBundle that was injected within milliseconds is never used. Each change is therefore
// announced again.
package webhookcache

import (
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/informers"
	admissioninformers "k8s.io/client-go/informers/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// repeatDelays are counted from a change. The later ones are for a request that waits long for a CPU.
var repeatDelays = []time.Duration{100 * time.Millisecond, time.Second, 10 * time.Second}

// Install must be called before the admission plugins get the factory.
func Install(factory informers.SharedInformerFactory) {
	factory.InformerFor(&admissionv1.MutatingWebhookConfiguration{},
		repeated(admissioninformers.NewMutatingWebhookConfigurationInformer))
	factory.InformerFor(&admissionv1.ValidatingWebhookConfiguration{},
		repeated(admissioninformers.NewValidatingWebhookConfigurationInformer))
}

type newInformer func(kubernetes.Interface, time.Duration, cache.Indexers) cache.SharedIndexInformer

func repeated(upstream newInformer) func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
	return func(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
		return repeatingInformer{upstream(client, resync, cache.Indexers{})}
	}
}

type repeatingInformer struct{ cache.SharedIndexInformer }

func (i repeatingInformer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return i.SharedIndexInformer.AddEventHandler(repeatingHandler{handler})
}

// repeatingHandler takes a handler that is safe for concurrent use, and reads only an object's name.
type repeatingHandler struct{ cache.ResourceEventHandler }

// OnAdd repeats too, since the cache may still have a deleted configuration of the same name.
func (h repeatingHandler) OnAdd(object any, isInInitialList bool) {
	h.ResourceEventHandler.OnAdd(object, isInInitialList)
	h.repeat(object)
}

func (h repeatingHandler) OnUpdate(old, object any) {
	h.ResourceEventHandler.OnUpdate(old, object)
	h.repeat(object)
}

func (h repeatingHandler) repeat(object any) {
	for _, delay := range repeatDelays {
		time.AfterFunc(delay, func() { h.ResourceEventHandler.OnUpdate(object, object) })
	}
}
