package event

import "slices"

// Masking returns a Sink that passes events on with mask applied to all text
// that tests, commands or the cluster wrote.
func (emit Sink) Masking(mask func(string) string) Sink {
	return func(e Event) {
		switch typed := e.(type) {
		case Output:
			typed.Line = mask(typed.Line)
			e = typed
		case LogLine:
			typed.Line = mask(typed.Line)
			e = typed
		case Warning:
			typed.Text, typed.Detail = mask(typed.Text), mask(typed.Detail)
			e = typed
		case Note:
			typed.Text = mask(typed.Text)
			e = typed
		case StepWaiting:
			typed.For = mask(typed.For)
			e = typed
		case TestFinished:
			e = TestFinished{Result: typed.Result.Masked(mask)}
		}
		emit(e)
	}
}

// Masked returns the result with mask applied to its messages and output.
func (r Result) Masked(mask func(string) string) Result {
	r.Output = mask(r.Output)
	r.SkipReason = mask(r.SkipReason)
	r.Failures = slices.Clone(r.Failures)
	for i, failure := range r.Failures {
		r.Failures[i].Message = mask(failure.Message)
		r.Failures[i].Causes = nil
		for _, cause := range failure.Causes {
			r.Failures[i].Causes = append(r.Failures[i].Causes, mask(cause))
		}
	}
	r.Operations = slices.Clone(r.Operations)
	for i := range r.Operations {
		r.Operations[i].Subject = mask(r.Operations[i].Subject)
	}
	if r.Class != "" {
		r.Name = mask(r.Name) // Other tools put a test's parameters in its name.
	}
	return r
}
