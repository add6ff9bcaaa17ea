package controller

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

// The API server refuses an event with a longer note.
const maxMessageBytes = 1024

// report gathers one pass's outcomes in a config's status.
type report struct {
	config *v1alpha1.PeerPodConfig
	before *v1alpha1.PeerPodConfigStatus
	// summary is the first outcome that keeps the config from being ready, if there is one.
	summary  outcome
	warnings []outcome
	errs     []error
}

func newReport(config *v1alpha1.PeerPodConfig) *report {
	return &report{config: config, before: config.Status.DeepCopy(), summary: done("SetupCompleted", "The cluster takes peer pods")}
}

func (r *report) add(conditionType string, result outcome) {
	if len(result.message) > maxMessageBytes {
		result.message = strings.ToValidUTF8(result.message[:maxMessageBytes], "")
	}
	if r.setCondition(conditionType, result) && result.alarming {
		r.warnings = append(r.warnings, result)
	}
	if r.summary.ok && !result.ok && conditionType != v1alpha1.SettingsFound {
		r.summary = result
	}
	r.errs = append(r.errs, result.err)
}

// setCondition reports whether the condition says something new.
func (r *report) setCondition(conditionType string, result outcome) bool {
	condition := metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse,
		Reason: result.reason, Message: result.message, ObservedGeneration: r.config.Generation,
	}
	if result.ok {
		condition.Status = metav1.ConditionTrue
	}
	old := meta.FindStatusCondition(r.before.Conditions, conditionType)
	if old != nil && old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	meta.SetStatusCondition(&r.config.Status.Conditions, condition)
	return old == nil || old.Reason != condition.Reason || old.Message != condition.Message
}

// publish writes the status if it changed, records what is new as events, and returns the pass's errors.
func (r *reconciler) publish(ctx context.Context, report *report) error {
	config := report.config
	becameReady := report.setCondition(v1alpha1.Ready, report.summary) && report.summary.ok
	config.Status.SetupCompleted = report.summary.ok
	config.Status.ObservedGeneration = config.Generation

	if !equality.Semantic.DeepEqual(report.before, &config.Status) {
		if err := r.writeStatus(ctx, config); err != nil {
			return errors.Join(append(report.errs, err)...)
		}
	}
	for _, warning := range report.warnings {
		r.events.Eventf(config, nil, corev1.EventTypeWarning, warning.reason, "Reconcile", "%s", warning.message)
	}
	if becameReady {
		r.events.Eventf(config, nil, corev1.EventTypeNormal, report.summary.reason, "Reconcile", "%s", report.summary.message)
	}
	return errors.Join(report.errs...)
}

// writeStatus does not mind an edit of the spec meanwhile: what was put in force must be on record in any case.
func (r *reconciler) writeStatus(ctx context.Context, config *v1alpha1.PeerPodConfig) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": config.UID},
		{"op": "add", "path": "/status", "value": config.Status},
	})
	if err != nil {
		return wrap(err, "encoding the status of PeerPodConfig %s", client.ObjectKeyFromObject(config))
	}
	err = r.client.Status().Patch(ctx, config, client.RawPatch(types.JSONPatchType, patch))
	return wrap(client.IgnoreNotFound(err), "writing the status of PeerPodConfig %s", client.ObjectKeyFromObject(config))
}
