package fastpath

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/bootstrap"
)

// DefaultsHooks names the post-start hooks whose work WriteDefaults does. They sleep for
// a second before their first try, and the API server is not ready without them.
func DefaultsHooks() []string {
	return []string{rbacrest.PostStartHookName, schedulingrest.PostStartHookName}
}

// WriteDefaults fills an empty store with the stock roles and priority classes, so many at a time. The server may still be starting.
func WriteDefaults(ctx context.Context, client kubernetes.Interface, atATime int) error {
	var writers errgroup.Group
	writers.SetLimit(atATime)
	rbac := client.RbacV1()
	for _, class := range schedulingdefaults.SystemPriorityClasses() {
		writers.Go(func() error { return bootstrap.Create(ctx, client.SchedulingV1().PriorityClasses().Create, class) })
	}
	for _, role := range slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()) {
		writers.Go(func() error { return bootstrap.Create(ctx, rbac.ClusterRoles().Create, &role) })
	}
	for _, binding := range slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()) {
		writers.Go(func() error { return bootstrap.Create(ctx, rbac.ClusterRoleBindings().Create, &binding) })
	}
	for namespace, roles := range bootstrappolicy.NamespaceRoles() {
		for _, role := range roles {
			writers.Go(func() error { return bootstrap.Create(ctx, rbac.Roles(namespace).Create, &role) })
		}
	}
	for namespace, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, binding := range bindings {
			writers.Go(func() error { return bootstrap.Create(ctx, rbac.RoleBindings(namespace).Create, &binding) })
		}
	}
	if err := writers.Wait(); err != nil {
		return fmt.Errorf("writing the default roles: %w", err)
	}
	return nil
}
