package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Condition returns one of an object's status conditions. Its Status is empty
// when the object has none of that type.
func Condition(obj *unstructured.Unstructured, conditionType string) metav1.Condition {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
	conditions, _ := value.([]any)
	for _, item := range conditions {
		fields, _ := item.(map[string]any)
		if fields["type"] != conditionType {
			continue
		}
		status, _ := fields["status"].(string)
		reason, _ := fields["reason"].(string)
		message, _ := fields["message"].(string)
		generation, _ := fields["observedGeneration"].(int64)
		return metav1.Condition{
			Type:               conditionType,
			Status:             metav1.ConditionStatus(status),
			Reason:             reason,
			Message:            message,
			ObservedGeneration: generation,
		}
	}
	return metav1.Condition{Type: conditionType}
}
