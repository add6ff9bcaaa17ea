package controller

import (
	"fmt"
	"path"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// outcome is how one part of the setup stands. It becomes a condition.
type outcome struct {
	ok              bool
	reason, message string
	// alarming outcomes need someone's attention, and so also become warning events.
	alarming bool
	// err has the reconcile retried, with back-off.
	err error
}

func done(reason, format string, args ...any) outcome {
	return outcome{ok: true, reason: reason, message: fmt.Sprintf(format, args...)}
}

// waiting is a state that passes by itself.
func waiting(reason, format string, args ...any) outcome {
	return outcome{reason: reason, message: fmt.Sprintf(format, args...)}
}

// problem is a state that only a person can end.
func problem(reason, format string, args ...any) outcome {
	return outcome{reason: reason, message: fmt.Sprintf(format, args...), alarming: true}
}

func failure(err error) outcome {
	return outcome{reason: "RequestFailed", message: err.Error(), alarming: true, err: err}
}

// wrap says what was being done when err, if there is one, came up.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// describe names an object that knows its kind.
func describe(object client.Object) string {
	return object.GetObjectKind().GroupVersionKind().Kind + " " + path.Join(object.GetNamespace(), object.GetName())
}
