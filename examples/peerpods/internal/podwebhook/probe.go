package podwebhook

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// The operator learns that the API server reaches the webhook from a dry run of an object with
// ProbeLabel. That is routed to ProbePath, and comes back with the label set to ProbeAnswer.
const (
	ProbePath   = "/probe"
	ProbeLabel  = "peer-pods-probe"
	ProbeAnswer = "answered"
)

// AnswerProbe is the admission handler for ProbePath.
func AnswerProbe(context.Context, admission.Request) admission.Response {
	return admission.Patched("", set("/metadata/labels/"+ProbeLabel, ProbeAnswer))
}
