// Package v1alpha1 is the PeerPodConfig API.
//
// +kubebuilder:object:generate=true
// +groupName=confidentialcontainers.org
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of Confidential Containers, so that its manifests apply.
var GroupVersion = schema.GroupVersion{Group: "confidentialcontainers.org", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PeerPodConfig{}, &PeerPodConfigList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
