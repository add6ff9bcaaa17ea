package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

// series is one figure from each run.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[len(s)/2] + sorted[(len(s)-1)/2]) / 2
}

// row is a line of the result.
type row struct {
	what, figure, verdict string
	missed                bool
}

func (s series) row(what, unit string) row {
	return row{what: what, figure: fmt.Sprintf("%.2f %s (%.2f to %.2f)", s.median(), unit, slices.Min(s), slices.Max(s))}
}

func (r row) atMost(value, target float64) row {
	outcome := "met"
	if value > target {
		outcome, r.missed = "MISSED", true
	}
	r.verdict = fmt.Sprintf("target %.4g: %s", target, outcome)
	return r
}

func ratio(what string, ours, theirs series, target float64) row {
	value := ours.median() / theirs.median()
	return row{what: "ratio " + what, figure: fmt.Sprintf("%.3f", value)}.atMost(value, target)
}

func beyond(what string, ours, theirs series, target float64) row {
	more := ours.median() - theirs.median()
	return row{what: "beyond " + what, figure: fmt.Sprintf("%.2f s", more)}.atMost(more, target)
}

// contender does its work once, and returns the seconds that count.
type contender struct {
	name string
	run  func(context.Context) (float64, error)
}

// inTurn alternates the contenders, so that a slow minute costs them all alike. It
// returns each one's series, and a row for each.
func (b *bench) inTurn(ctx context.Context, contenders ...contender) ([]series, []row, error) {
	all := make([]series, len(contenders))
	for run := range b.runs {
		for i, c := range contenders {
			seconds, err := c.run(ctx)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", c.name, err)
			}
			fmt.Fprintf(os.Stderr, "%d of %d: %s, %.2f s\n", run+1, b.runs, c.name, seconds)
			all[i] = append(all[i], seconds)
		}
	}
	var rows []row
	for i, c := range contenders {
		rows = append(rows, all[i].row(c.name, "s"))
	}
	return all, rows, nil
}

func timed(work func() error) (float64, error) {
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}
