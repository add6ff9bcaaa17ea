// Package resourcemetrics serves metrics.k8s.io from inside the API server, with metrics-server's own handlers.
// It watches nothing, and reads the kubelets only when it is asked.
//
// The group has no APIService. A project that installs one therefore meets no object of ours, and the
// aggregator sends it the requests for as long as it exists.
package resourcemetrics

import (
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/metrics-server/pkg/api"

	"github.com/seatrial/seatrial/internal/embedded/upstream/kubeapiserver"
)

const (
	// priority is that of metrics-server's APIService. It is low, so that "pods" still means the core group's.
	priority = 100
	// requestTimeout is the API server's own limit on a request. The handlers do not pass their context on.
	requestTimeout = time.Minute
)

// Group is for the API server to serve. client is an administrator's.
func Group(client kubernetes.Interface) kubeapiserver.Group {
	return kubeapiserver.Group{Scheme: api.Scheme, Install: func(into *server.GenericAPIServer) error { return install(into, client) }}
}

func install(into *server.GenericAPIServer, client kubernetes.Interface) error {
	// The scheme prefers v1. Serving that would take `kubectl top` away from a project's own v1beta1.
	if err := api.Scheme.SetVersionPriority(v1beta1.SchemeGroupVersion); err != nil {
		return err
	}
	nodes := nodeLister{client}
	getter := &getter{nodes: nodes, sampler: newSampler(kubelets{client}.scrape)}
	if err := api.Install(getter, podLister{client: client}, nodes, into, nil); err != nil {
		return err
	}
	into.AggregatedDiscoveryGroupManager.SetGroupVersionPriority(metav1.GroupVersion(v1beta1.SchemeGroupVersion), priority, priority)
	return nil
}

// ReaderRole lets the roles view, edit and admin read metrics. Its name leaves metrics-server's own free.
func ReaderRole() *rbacv1.ClusterRole {
	labels := map[string]string{}
	for _, role := range []string{"view", "edit", "admin"} {
		labels["rbac.authorization.k8s.io/aggregate-to-"+role] = "true"
	}
	return &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "seatrial:aggregated-metrics-reader", Labels: labels},
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{v1beta1.GroupName}, Resources: []string{"pods", "nodes"}, Verbs: []string{"get", "list", "watch"},
		}},
	}
}
