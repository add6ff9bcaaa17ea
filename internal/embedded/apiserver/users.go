package apiserver

import (
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// AdminUser is the user in the kubeconfig that seatrial hands out.
const AdminUser = "seatrial-admin"

const (
	kubeletClientUser = "kube-apiserver-kubelet-client"
	frontProxyUser    = "front-proxy-client"
)

// isSystemUser reports whether a user is the administrator or a part of the cluster, whose permissions are not under test.
func isSystemUser(user string) bool {
	if user == AdminUser || user == kubeletClientUser {
		return true
	}
	return strings.HasPrefix(user, "system:") && !strings.HasPrefix(user, serviceaccount.ServiceAccountUsernamePrefix)
}
