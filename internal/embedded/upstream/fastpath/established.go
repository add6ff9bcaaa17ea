package fastpath

import (
	"context"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiserver/pkg/admission"
)

// newCRDAge is how long a CRD must have been established for its objects to be created without a sleep.
const newCRDAge = 2 * time.Second

// CRDBackdater is an admission plugin that backdates a CRD's Established condition. The API
// server sleeps for 2 s in each creation of a new CRD's object, so that other servers learn of the CRD.
type CRDBackdater struct{}

// Handles takes updates, since the status is written by one.
func (CRDBackdater) Handles(operation admission.Operation) bool { return operation == admission.Update }

// Admit refuses nothing.
func (CRDBackdater) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	after, isCRD := request.GetObject().(*apiextensions.CustomResourceDefinition)
	before, wasCRD := request.GetOldObject().(*apiextensions.CustomResourceDefinition)
	if !isCRD || !wasCRD || isEstablished(before) || !isEstablished(after) {
		return nil
	}
	since := &apiextensions.FindCRDCondition(after, apiextensions.Established).LastTransitionTime
	since.Time = since.Add(-newCRDAge)
	return nil
}

func isEstablished(crd *apiextensions.CustomResourceDefinition) bool {
	return apiextensions.IsCRDConditionTrue(crd, apiextensions.Established)
}
