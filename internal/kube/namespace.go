package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// AwaitNamespace returns once a new namespace can run pods. Until it has its
// service account they are refused, and until it has the cluster's CA the
// kubelet holds them back.
func (c *Client) AwaitNamespace(ctx context.Context, namespace string) error {
	for _, q := range []Query{
		{Resource: corev1.SchemeGroupVersion.WithResource("serviceaccounts"), Namespace: namespace, Name: "default"},
		{Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), Namespace: namespace, Name: "kube-root-ca.crt"},
	} {
		if err := c.AwaitExistence(ctx, q); err != nil {
			return err
		}
	}
	return nil
}
