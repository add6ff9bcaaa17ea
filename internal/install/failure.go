package install

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

const diagnosisLimit = 10 * time.Second

// notReady is the failure of one object to become ready.
type notReady struct {
	object Object
	// state is the last thing that was known of it.
	state string
	// cause is why the wait ended; nil when the object cannot recover.
	cause error
}

func (n *notReady) Error() string { return fmt.Sprintf("%s: %s", n.object, n.state) }
func (n *notReady) Unwrap() error { return n.cause }

// explain names the component, and adds what the cluster knows of the object at fault.
func (r *rollout) explain(ctx context.Context, failure error, timedOut bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	headline := fmt.Sprintf("the component %q cannot become ready", r.component.Name)
	if timedOut {
		headline = fmt.Sprintf(`the component %q was not ready within %s (its "timeout")`, r.component.Name, r.component.Timeout)
	}
	stuck, isStuck := errors.AsType[*notReady](failure)
	if !isStuck && timedOut {
		return fmt.Errorf("%s\n  %w", headline, failure)
	}
	if !isStuck {
		return fmt.Errorf("cannot install the component %q: %w", r.component.Name, failure)
	}
	ctx, cancel := context.WithTimeout(ctx, diagnosisLimit)
	defer cancel()
	lines := []string{fmt.Sprintf("%s   %s", stuck.object, stuck.object.At), "  " + stuck.state}
	if stuck.cause != nil && !errors.Is(stuck.cause, errTimedOut) {
		lines = append(lines, "  "+stuck.cause.Error())
	}
	lines = append(lines, diagnose.Object(ctx, r.Client, stuck.object.Unstructured, func(annotations map[string]string) bool {
		return revisionOf(stuck.object) == "" || annotations[revisionAnnotation] == revisionOf(stuck.object)
	})...)
	for _, hook := range webhooksOf(stuck.object) {
		if service := hook.client.Service; service != nil {
			lines = append(lines, diagnose.Service(ctx, r.Client, service.Namespace, service.Name)...)
			break
		}
	}
	if advice := r.placementAdvice(ctx, stuck.object); advice != "" {
		lines = append(lines, advice)
	}
	return fmt.Errorf("%s\n  %s", headline, strings.Join(lines, "\n  "))
}
