package operator

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	// metricsAccount is the name of the service account in kube-system that reads protected metrics.
	metricsAccount = "seatrial-metrics"
	// monitoringRole is built in. It may get /metrics and the health checks, and no object.
	monitoringRole = "system:monitoring"
	tokenLifetime  = 24 * time.Hour
)

// metricsReader is a service account that is made when it is first needed. The operator
// sees its token, so it must not be an administrator's.
type metricsReader struct {
	client kubernetes.Interface
	token  string
}

// tokenFor fails for a pod that may not review tokens. Sending it one would only
// cause a denied request, which other checks would hold against it.
func (r *metricsReader) tokenFor(ctx context.Context, pod corev1.Pod) (string, error) {
	for _, needed := range []authorizationv1.ResourceAttributes{
		{Verb: "create", Group: authenticationv1.GroupName, Resource: "tokenreviews"},
		{Verb: "create", Group: authorizationv1.GroupName, Resource: "subjectaccessreviews"},
	} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName),
			Groups:             serviceaccount.MakeGroupNames(pod.Namespace),
			ResourceAttributes: &needed,
		}}
		review, err := r.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return "", err
		}
		if !review.Status.Allowed {
			return "", fmt.Errorf("the Pod %s/%s may not create %s", pod.Namespace, pod.Name, needed.Resource)
		}
	}
	if r.token != "" {
		return r.token, nil
	}
	err := r.create(ctx)
	return r.token, err
}

func (r *metricsReader) create(ctx context.Context) error {
	options := metav1.ApplyOptions{FieldManager: "seatrial"}
	subject := rbacapply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(metav1.NamespaceSystem).WithName(metricsAccount)
	role := rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(monitoringRole)
	binding := rbacapply.ClusterRoleBinding(metricsAccount).WithSubjects(subject).WithRoleRef(role)
	if _, err := r.client.RbacV1().ClusterRoleBindings().Apply(ctx, binding, options); err != nil {
		return err
	}
	accounts := r.client.CoreV1().ServiceAccounts(metav1.NamespaceSystem)
	if _, err := accounts.Apply(ctx, coreapply.ServiceAccount(metricsAccount, metav1.NamespaceSystem), options); err != nil {
		return err
	}
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(tokenLifetime.Seconds()))
	issued, err := accounts.CreateToken(ctx, metricsAccount, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	r.token = issued.Status.Token
	return nil
}

// remove ignores errors, since the next run takes over whatever is left.
func (r *metricsReader) remove(ctx context.Context) {
	if r.token == "" {
		return
	}
	r.token = ""
	_ = r.client.RbacV1().ClusterRoleBindings().Delete(ctx, metricsAccount, metav1.DeleteOptions{})
	_ = r.client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Delete(ctx, metricsAccount, metav1.DeleteOptions{})
}
