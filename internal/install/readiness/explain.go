package readiness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const diagnosisLimit = 10 * time.Second

// Explain returns the lines of a message about an object that is not ready: its place,
// its state, what the cluster knows of it and its pods, and advice.
func (w *Waiter) Explain(ctx context.Context, failure *progress.NotReadyError) []string {
	ctx, cancel := loadaware.WithTimeout(ctx, diagnosisLimit)
	defer cancel()
	object := failure.Object
	lines := []string{fmt.Sprintf("%s   %s", object, object.At), "  " + failure.State}
	if failure.Cause != nil && !errors.Is(failure.Cause, progress.ErrTimedOut) {
		lines = append(lines, "  "+failure.Cause.Error())
	}
	isCurrent := func(annotations map[string]string) bool {
		return object.Revision() == "" || annotations[annotation.Revision] == object.Revision()
	}
	lines = append(lines, diagnose.Object(ctx, w.Scope.Client, object.Unstructured, isCurrent)...)
	for _, hook := range object.Webhooks() {
		if service := hook.Client.Service; service != nil {
			lines = append(lines, diagnose.Service(ctx, w.Scope.Client, service.Namespace, service.Name)...)
			break
		}
	}
	if advice := w.placementAdvice(ctx, object); advice != "" {
		lines = append(lines, advice)
	}
	return lines
}
