package suite

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
)

type fakeFailureHook struct {
	cause, dir string
	finished   string
}

func (f *fakeFailureHook) Investigate(_ context.Context, _ event.Result, failure FailureContext) Diagnosis {
	return Diagnosis{Causes: f.Explain(failure.Message), EvidenceDir: f.dir}
}

func (f *fakeFailureHook) Explain(text string) []string { return []string{f.cause + " " + text} }

func (f *fakeFailureHook) AfterFailedTest(_ context.Context, result event.Result) {
	f.finished = result.Name
}

func TestFailureHooksAreJoinedInOrder(t *testing.T) {
	last := &fakeFailureHook{cause: "c", dir: "second"}
	hooks := Hooks{Failure: []FailureHook{&fakeFailureHook{cause: "a"}, &fakeFailureHook{cause: "b", dir: "first"}, last}}
	want := Diagnosis{Causes: []string{"a x", "b x", "c x"}, EvidenceDir: "first"}
	if got := hooks.Investigate(t.Context(), event.Result{}, FailureContext{Message: "x"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := hooks.Explain("x"); !slices.Equal(got, want.Causes) {
		t.Errorf("got %q, want %q", got, want.Causes)
	}
	hooks.AfterFailedTest(t.Context(), event.Result{Name: "test"})
	if last.finished != "test" {
		t.Errorf("the last hook got %q", last.finished)
	}
}
