package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestRunStopsAtTheFirstFailure(t *testing.T) {
	var ran []string
	step := func(name string, err error) Step {
		return func(context.Context) error {
			ran = append(ran, name)
			return err
		}
	}
	err := Run(t.Context(), step("a", nil), step("b", io.EOF), step("c", nil))
	if !errors.Is(err, io.EOF) || !slices.Equal(ran, []string{"a", "b"}) {
		t.Errorf("ran %v, and returned %v", ran, err)
	}
}

func TestForEachReturnsTheFailureThatCancelledTheOthers(t *testing.T) {
	err := ForEach(t.Context(), []string{"waits", "fails"}, func(ctx context.Context, item string) error {
		if item == "waits" {
			<-ctx.Done()
		}
		return errors.New(item)
	})
	if fmt.Sprint(err) != "fails" {
		t.Errorf("got %v", err)
	}
}

func TestForEachReturnsTheFirstUnfinishedItemWhenTimeRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		items := []time.Duration{0, 2 * time.Minute, time.Minute + time.Second}
		err := ForEach(ctx, items, func(_ context.Context, takes time.Duration) error {
			if takes == 0 {
				return nil
			}
			return fmt.Errorf("failed at %s", (<-time.After(takes)).UTC().Format("04:05"))
		})
		if fmt.Sprint(err) != "failed at 02:00" {
			t.Errorf("got %v", err)
		}
	})
}
