package fastpath

import (
	"context"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiserver/pkg/admission"
)

// newKindAge is how old a kind must be for its objects to be created without a sleep.
const newKindAge = 2 * time.Second

// Backdater is an admission plugin that dates a CRD's establishment back. The API server
// sleeps for 2 s in each creation of a new kind, for other servers to learn of that.
type Backdater struct{}

// Handles takes updates, since the status is written by one.
func (Backdater) Handles(operation admission.Operation) bool { return operation == admission.Update }

// Admit refuses nothing.
func (Backdater) Admit(_ context.Context, asked admission.Attributes, _ admission.ObjectInterfaces) error {
	after, isCRD := asked.GetObject().(*apiextensions.CustomResourceDefinition)
	before, _ := asked.GetOldObject().(*apiextensions.CustomResourceDefinition)
	if isCRD && before != nil && apiextensions.IsCRDConditionTrue(after, apiextensions.Established) && !apiextensions.IsCRDConditionTrue(before, apiextensions.Established) {
		since := &apiextensions.FindCRDCondition(after, apiextensions.Established).LastTransitionTime
		since.Time = since.Add(-newKindAge)
	}
	return nil
}
