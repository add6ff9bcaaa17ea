// Package v1alpha1 defines the NSXServiceAccount resource.
//
// +kubebuilder:object:generate=true
// +groupName=nsx.vmware.com
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "nsx.vmware.com", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &NSXServiceAccount{}, &NSXServiceAccountList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
