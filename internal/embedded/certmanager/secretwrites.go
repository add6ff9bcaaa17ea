package certmanager

import (
	"context"
	"fmt"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/kube"
)

// cert-manager writes a Secret and then the status of its Certificate, and reads the two from
// separate caches. If the status arrives first, it takes the Secret for missing and issues it
// again with a new key, after a CA issuer may have signed with the old one. So the controllers
// that write Secrets get a client whose writes return only when the cache has them.

// cacheTimeout bounds that wait. After it the controller tries again.
const cacheTimeout = 10 * time.Second

type reconciler interface {
	ProcessItem(context.Context, types.NamespacedName) error
}

type queue = workqueue.TypedRateLimitingInterface[types.NamespacedName]

// newSecretWriter builds a controller whose writes of Secrets wait for the cache.
func newSecretWriter[R reconciler](
	factory *controller.ContextFactory, name string, build func(klog.Logger, *controller.Context) (R, queue, []cache.InformerSynced, error),
) (controller.Interface, error) {
	own, err := factory.Build(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	own.Client = cacheAwareClient{Interface: own.Client, cache: own.KubeSharedInformerFactory.Secrets().Lister()}
	built, work, synced, err := build(klog.FromContext(own.RootContext).WithName(name), own)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return controller.NewController(name, own.Metrics, built.ProcessItem, synced, nil, work), nil
}

type secretLister interface {
	Secrets(namespace string) corelisters.SecretNamespaceLister
}

type cacheAwareClient struct {
	kubernetes.Interface
	cache secretLister
}

func (c cacheAwareClient) CoreV1() typedcorev1.CoreV1Interface {
	return cacheAwareCore{CoreV1Interface: c.Interface.CoreV1(), cache: c.cache}
}

type cacheAwareCore struct {
	typedcorev1.CoreV1Interface
	cache secretLister
}

func (c cacheAwareCore) Secrets(namespace string) typedcorev1.SecretInterface {
	return cacheAwareSecrets{SecretInterface: c.CoreV1Interface.Secrets(namespace), cache: c.cache.Secrets(namespace)}
}

type cacheAwareSecrets struct {
	typedcorev1.SecretInterface
	cache corelisters.SecretNamespaceLister
}

func (s cacheAwareSecrets) Create(ctx context.Context, secret *corev1.Secret, options metav1.CreateOptions) (*corev1.Secret, error) {
	written, err := s.SecretInterface.Create(ctx, secret, options)
	if err != nil {
		return nil, err
	}
	return written, s.awaitCache(ctx, written.Name)
}

func (s cacheAwareSecrets) Apply(
	ctx context.Context, secret *applycorev1.SecretApplyConfiguration, options metav1.ApplyOptions,
) (*corev1.Secret, error) {
	written, err := s.SecretInterface.Apply(ctx, secret, options)
	if err != nil {
		return nil, err
	}
	return written, s.awaitCache(ctx, written.Name)
}

// awaitCache compares the cache with the API server and not with what was written,
// since someone else may have changed or deleted the Secret since.
func (s cacheAwareSecrets) awaitCache(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	err := kube.Poll(ctx, func() (bool, error) {
		stored, err := versionOf(s.Get(ctx, name, metav1.GetOptions{}))
		if err != nil {
			return false, err
		}
		cached, err := versionOf(s.cache.Get(name))
		return cached == stored, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the Secret %s to reach the cache: %w", name, err)
	}
	return nil
}

// versionOf takes the result of a Get. A missing Secret has the empty version.
func versionOf(secret *corev1.Secret, err error) (string, error) {
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return secret.ResourceVersion, nil
}
