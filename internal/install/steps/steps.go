// Package steps runs the steps of an install one after another, each on all its objects at once.
package steps

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Step is one part of an install.
type Step func(context.Context) error

// Run runs the steps in order, and stops at the first that fails.
func Run(ctx context.Context, all ...Step) error {
	for _, step := range all {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Each returns the step that is ForEach.
func Each[T any](items []T, do func(context.Context, T) error) Step {
	return func(ctx context.Context) error { return ForEach(ctx, items, do) }
}

// ForEach works on all items at once. The first failure cancels the others, and is returned.
// If ctx ends, it returns the error of the first item that was not done, so that
// the message of a time-out does not vary from run to run.
func ForEach[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	errs := make([]error, len(items))
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(groupCtx, item)
			return errs[i]
		})
	}
	err := group.Wait()
	if err != nil && ctx.Err() != nil {
		return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return err
}
