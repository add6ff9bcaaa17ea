package webhookcache

import (
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission/configuration"
	"k8s.io/client-go/informers"
	admissioninformers "k8s.io/client-go/informers/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
)

// stallingInformer holds each reader, once it has read, until resume is closed.
type stallingInformer struct {
	cache.SharedIndexInformer
	resume chan struct{}
}

func (i stallingInformer) GetIndexer() cache.Indexer {
	return stallingIndexer{i.SharedIndexInformer.GetIndexer(), i.resume}
}

type stallingIndexer struct {
	cache.Indexer
	resume chan struct{}
}

func (i stallingIndexer) List() []any {
	objects := i.Indexer.List()
	<-i.resume
	return objects
}

// bundleAfterRace injects a bundle while a request reads the configuration, and returns the one that later requests use.
func bundleAfterRace(t *testing.T, withRepeats bool) string {
	object := &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "a"}, Webhooks: []admissionv1.MutatingWebhook{{Name: "b"}},
	}
	client, resume := fake.NewSimpleClientset(object), make(chan struct{})
	factory := informers.NewSharedInformerFactory(client, 0)
	factory.InformerFor(object, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		stalling := stallingInformer{admissioninformers.NewMutatingWebhookConfigurationInformer(client, 0, nil), resume}
		if withRepeats {
			return repeatingInformer{stalling}
		}
		return stalling
	})
	source := configuration.NewMutatingWebhookConfigurationManager(factory, nil)
	factory.Start(t.Context().Done())
	// The bubble's clock moves only when nothing else can.
	time.Sleep(time.Minute)

	go source.Webhooks()
	synctest.Wait()
	object = object.DeepCopy()
	object.Webhooks[0].ClientConfig.CABundle = []byte("injected")
	_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().Update(t.Context(), object, metav1.UpdateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	close(resume)
	time.Sleep(time.Minute)
	return string(source.Webhooks()[0].GetClientConfig().CABundle)
}

func TestAChangeDuringARequestTakesEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := bundleAfterRace(t, true); got != "injected" {
			t.Errorf("the bundle is %q", got)
		}
		if got := bundleAfterRace(t, false); got != "" {
			t.Errorf("upstream alone now uses the bundle %q; remove this package", got)
		}
	})
}

func TestAdmissionGetsTheRepeatingInformers(t *testing.T) {
	factory := informers.NewSharedInformerFactory(fake.NewSimpleClientset(), 0)
	Install(factory)
	_, mutating := factory.InformerFor(&admissionv1.MutatingWebhookConfiguration{}, nil).(repeatingInformer)
	_, validating := factory.InformerFor(&admissionv1.ValidatingWebhookConfiguration{}, nil).(repeatingInformer)
	if !mutating || !validating {
		t.Errorf("mutating: %t, validating: %t", mutating, validating)
	}
}
