package controlplane

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

// sleepyHooks idle for a second before their first try, and the API server is not
// ready without them. writeDefaults does their work.
var sleepyHooks = []string{rbacrest.PostStartHookName, schedulingrest.PostStartHookName}

// writeDefaults fills an empty store with upstream's roles and priority classes.
func (c *cluster) writeDefaults(ctx context.Context) error {
	var writers errgroup.Group
	writers.SetLimit(2)
	rbac := c.client.Typed.RbacV1()
	for _, class := range schedulingdefaults.SystemPriorityClasses() {
		writers.Go(func() error { return create(ctx, c.client.Typed.SchedulingV1().PriorityClasses().Create, class) })
	}
	for _, role := range slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()) {
		writers.Go(func() error { return create(ctx, rbac.ClusterRoles().Create, &role) })
	}
	for _, binding := range slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()) {
		writers.Go(func() error { return create(ctx, rbac.ClusterRoleBindings().Create, &binding) })
	}
	for namespace, roles := range bootstrappolicy.NamespaceRoles() {
		for _, role := range roles {
			writers.Go(func() error { return create(ctx, rbac.Roles(namespace).Create, &role) })
		}
	}
	for namespace, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, binding := range bindings {
			writers.Go(func() error { return create(ctx, rbac.RoleBindings(namespace).Create, &binding) })
		}
	}
	if err := writers.Wait(); err != nil {
		return fmt.Errorf("writing the default roles: %w", err)
	}
	return nil
}
