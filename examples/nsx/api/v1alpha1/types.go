package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// Finalizer holds an account until its objects on NSX are gone.
	Finalizer = "nsxserviceaccount.nsx.vmware.com/finalizer"
	// ProxyLabel marks the management proxy's Service. Its value is empty.
	ProxyLabel = "mgmt-proxy.antrea-nsx.vmware.com"
)

// The account's one condition, and its reasons.
const (
	ConditionRealized        = "Realized"
	ReasonRealizationSuccess = "RealizationSuccess"
	ReasonRealizationError   = "RealizationError"
)

// Phase is the outcome of the last attempt to realize an account.
// +kubebuilder:validation:Enum=realized;failed
type Phase string

// The phases.
const (
	PhaseRealized Phase = "realized"
	PhaseFailed   Phase = "failed"
)

// NSXServiceAccount gives a guest cluster an identity on an NSX Manager, and
// tells it where the management proxy is.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Proxy",type=string,JSONPath=`.status.proxyEndpoints.addresses[0].ip`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Cluster ID",type=string,JSONPath=`.status.clusterID`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NSXServiceAccount struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec NSXServiceAccountSpec `json:"spec,omitzero"`
	// +optional
	Status NSXServiceAccountStatus `json:"status,omitzero"`
}

// NSXServiceAccountSpec is what the user asks for.
type NSXServiceAccountSpec struct {
	// VPCName is accepted so that existing manifests apply. It has no effect.
	VPCName string `json:"vpcName,omitempty"`
	// EnableCertRotation makes the certificate last 365 days, not 3,650, and
	// renews it in the last 7. It needs NSX 4.1.3.
	EnableCertRotation bool `json:"enableCertRotation,omitempty"`
}

// NSXServiceAccountStatus is what a guest cluster needs to reach NSX.
type NSXServiceAccountStatus struct {
	Phase Phase `json:"phase,omitempty"`
	// Reason is "Success", or "Error: " and the cause.
	Reason string `json:"reason,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ClusterName names the identity and the control plane on NSX.
	ClusterName string `json:"clusterName,omitempty"`
	// ClusterID is the node ID that NSX gave the control plane.
	ClusterID string `json:"clusterID,omitempty"`
	// VPCPath is the VPC on which the identity has its role.
	VPCPath string `json:"vpcPath,omitempty"`
	// NSXManagers are the addresses that the operator is configured with.
	NSXManagers []string `json:"nsxManagers,omitempty"`
	// Secrets hold the identity's certificate and key, and NSX's CA.
	Secrets []SecretReference `json:"secrets,omitempty"`
	// ProxyEndpoints is absent while there is no management proxy.
	// +optional
	ProxyEndpoints ProxyEndpoints `json:"proxyEndpoints,omitzero"`
}

// SecretReference names a Secret.
type SecretReference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// ProxyEndpoints says where the management proxy listens.
type ProxyEndpoints struct {
	Addresses []ProxyAddress `json:"addresses,omitempty"`
	Ports     []ProxyPort    `json:"ports,omitempty"`
}

// ProxyAddress is one ingress of the proxy's load balancer.
type ProxyAddress struct {
	Hostname string `json:"hostname,omitempty"`
	IP       string `json:"ip,omitempty"`
}

// ProxyPort is one port of the proxy.
type ProxyPort struct {
	Name     string `json:"name"`
	Port     int32  `json:"port"`
	Protocol string `json:"protocol"`
}

// NSXServiceAccountList is a list of accounts.
//
// +kubebuilder:object:root=true
type NSXServiceAccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NSXServiceAccount `json:"items"`
}
