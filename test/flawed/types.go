package main

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Broker is a message broker. Its fields are described in config/crd/brokers.yaml.
type Broker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   BrokerSpec   `json:"spec"`
	Status BrokerStatus `json:"status,omitzero"`
}

// BrokerSpec is what the user asks for.
type BrokerSpec struct {
	Replicas  int32             `json:"replicas"`
	LogLevel  string            `json:"logLevel,omitempty"`
	Metrics   bool              `json:"metrics,omitempty"`
	Resources *Resources        `json:"resources,omitempty"`
	Settings  map[string]string `json:"settings,omitempty"`
	Topics    []string          `json:"topics,omitempty"`
}

// Resources is what each pod requests.
type Resources struct {
	Memory string `json:"memory,omitempty"`
}

// BrokerStatus is what the operator last saw.
type BrokerStatus struct {
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
	Phase              string `json:"phase,omitempty"`
	Message            string `json:"message,omitempty"`
	ReadyReplicas      int32  `json:"readyReplicas"`
	ID                 string `json:"id,omitempty"`
}

// BrokerList is a list of Brokers.
type BrokerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Broker `json:"items"`
}

func addTypes(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "flawed.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Broker{}, &BrokerList{})
	metav1.AddToGroupVersion(scheme, version)
}

// DeepCopy returns a copy that shares nothing with b.
func (b *Broker) DeepCopy() *Broker {
	out := *b
	b.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Settings = maps.Clone(b.Spec.Settings)
	out.Spec.Topics = slices.Clone(b.Spec.Topics)
	if b.Spec.Resources != nil {
		out.Spec.Resources = new(*b.Spec.Resources)
	}
	return &out
}

// DeepCopyObject implements runtime.Object.
func (b *Broker) DeepCopyObject() runtime.Object { return b.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *BrokerList) DeepCopyObject() runtime.Object {
	out := &BrokerList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, broker := range l.Items {
		out.Items = append(out.Items, *broker.DeepCopy())
	}
	return out
}
