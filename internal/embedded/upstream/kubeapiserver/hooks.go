package kubeapiserver

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controlplane/controller/legacytokentracking"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// stockSleep is how long the stock hooks sleep before they begin.
	stockSleep = time.Second
	// writeLimit is how long they would try.
	writeLimit = 30 * time.Second
	// writers is enough to keep both the server and etcd busy.
	writers = 16
)

// replaceSlowHooks disables the hooks that write the default roles and priority classes. The function
// that it returns adds others of the same names, which keep the server unhealthy until it has the same objects.
func replaceSlowHooks(config *server.Config) func(*server.GenericAPIServer) error {
	serves := config.MergedResourceConfig.ResourceEnabled
	if config.DisabledPostStartHooks.Has(rbacrest.PostStartHookName) ||
		!serves(rbacv1.SchemeGroupVersion.WithResource("clusterroles")) ||
		!serves(schedulingv1.SchemeGroupVersion.WithResource("priorityclasses")) {
		return func(*server.GenericAPIServer) error { return nil }
	}
	config.DisabledPostStartHooks.Insert(fastpath.DefaultsHooks()...)
	return func(api *server.GenericAPIServer) error {
		// The servers share this set with their configuration.
		config.DisabledPostStartHooks.Delete(fastpath.DefaultsHooks()...)
		if err := api.AddPostStartHook(rbacrest.PostStartHookName, writeDefaults); err != nil {
			return err
		}
		return api.AddPostStartHook(schedulingrest.PostStartHookName, awaitSystemObjects)
	}
}

// writeDefaults leaves it to the stock hooks to repair a store that has been used, or to say why it cannot be written.
func writeDefaults(hook server.PostStartHookContext) error {
	client, err := kubernetes.NewForConfig(hook.LoopbackClientConfig)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(hook, writeLimit)
	defer cancel()
	roles, err := client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil && len(roles.Items) == 0 && fastpath.WriteDefaults(ctx, client, writers) == nil {
		return nil
	}
	_, reconcileRoles, err := rbacrest.RESTStorageProvider{}.PostStartHook()
	if err != nil {
		return err
	}
	var hooks errgroup.Group
	hooks.Go(func() error { return reconcileRoles(hook) })
	hooks.Go(func() error { return schedulingrest.AddSystemPriorityClasses()(hook) })
	return hooks.Wait()
}

// awaitSystemObjects waits for what the server's controllers write while the stock hooks sleep.
// No health check covers these objects, but tests find them.
func awaitSystemObjects(hook server.PostStartHookContext) error {
	client, err := kubernetes.NewForConfig(hook.LoopbackClientConfig)
	if err != nil {
		return err
	}
	await := func(limit time.Duration, collection string, names ...string) {
		ctx, cancel := context.WithTimeout(hook, limit)
		defer cancel()
		for _, name := range names {
			_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
				return client.RESTClient().Get().AbsPath(collection, name).MaxRetries(0).Do(ctx).Error() == nil, nil
			})
		}
	}
	await(writeLimit, "/api/v1/namespaces",
		metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease, metav1.NamespaceDefault)
	// Flags can prevent these.
	await(stockSleep, "/api/v1/namespaces/kube-system/configmaps", "extension-apiserver-authentication", legacytokentracking.ConfigMapName)
	return nil
}
