package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of a PeerPodConfig.
const (
	// Ready sums up all the others but SettingsFound.
	Ready = "Ready"
	// Accepted is false if the spec is invalid, or an older config is in force.
	Accepted = "Accepted"
	// SlotsReady is true if some node is selected, and just the selected ones have slots.
	SlotsReady = "SlotsReady"
	// SettingsFound is false while the daemon runs without its Secret or its ConfigMap.
	SettingsFound = "SettingsFound"
	// DaemonReady is true if each pod of the daemon is up to date and available.
	DaemonReady = "DaemonReady"
	// WebhookReady is true if the webhook is registered, and answered the API server when last tried.
	WebhookReady = "WebhookReady"
	// RuntimeClassReady is true if the RuntimeClass exists, whoever made it.
	RuntimeClassReady = "RuntimeClassReady"
)

// PeerPodConfigSpec says which nodes take peer pods, and how many.
type PeerPodConfigSpec struct {
	// Limit is the number of VM slots on each selected node, from 0 to 2147483647.
	// +kubebuilder:default="1"
	// +optional
	Limit string `json:"limit,omitempty"`

	// NodeSelector holds the labels of the nodes that get slots and the daemon. An empty one selects all.
	// +kubebuilder:default={"node.kubernetes.io/worker": ""}
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`

	// CloudSecretName names the Secret, in this namespace, whose keys become the daemon's environment.
	// +kubebuilder:default=peer-pods-secret
	// +optional
	CloudSecretName string `json:"cloudSecretName,omitempty"`

	// ConfigMapName names the ConfigMap, in this namespace, whose keys become the daemon's environment.
	// +kubebuilder:default=peer-pods-cm
	// +optional
	ConfigMapName string `json:"configMapName,omitempty"`

	// InstanceType has no effect. It is here so that existing manifests apply.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`
}

// PeerPodConfigStatus says what the controller has put in force.
type PeerPodConfigStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// SetupCompleted is true while the condition Ready is.
	// +optional
	SetupCompleted bool `json:"setupCompleted"`

	// InForce is the last valid spec, which the controller keeps to while the present one is invalid.
	// +optional
	InForce *PeerPodConfigSpec `json:"inForce,omitempty"`

	// SelectedNodes counts the nodes that match the selector in force.
	// +optional
	SelectedNodes int32 `json:"selectedNodes"`

	// DaemonNodes counts the nodes on which the daemon is available.
	// +optional
	DaemonNodes int32 `json:"daemonNodes"`

	// Conditions are Ready, Accepted, SlotsReady, SettingsFound, DaemonReady, WebhookReady and RuntimeClassReady.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PeerPodConfig sets a cluster up for peer pods. Of several, in any namespaces, the oldest is in force.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Limit,type=string,JSONPath=`.status.inForce.limit`
// +kubebuilder:printcolumn:name=Nodes,type=integer,JSONPath=`.status.selectedNodes`
// +kubebuilder:printcolumn:name=Daemons,type=integer,JSONPath=`.status.daemonNodes`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PeerPodConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec PeerPodConfigSpec `json:"spec,omitzero"`
	// +optional
	Status PeerPodConfigStatus `json:"status,omitzero"`
}

// PeerPodConfigList is a list of PeerPodConfigs.
//
// +kubebuilder:object:root=true
type PeerPodConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PeerPodConfig `json:"items"`
}
