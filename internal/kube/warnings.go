package kube

import "context"

type warningsKey struct{}

// WithWarnings returns a context whose requests pass the API server's warnings
// to handle. The warnings of other requests are dropped.
func WithWarnings(ctx context.Context, handle func(text string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, handle)
}

type warningRouter struct{}

func (warningRouter) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if handle, ok := ctx.Value(warningsKey{}).(func(string)); ok && text != "" {
		handle(text)
	}
}
