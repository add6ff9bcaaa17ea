// Package fullstore warns if the embedded cluster refused a write because it was full.
// The refusal names the writer that filled it, but an operator may keep that to its log.
package fullstore

import (
	"context"
	"encoding/json"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
)

type checker struct {
	check.Base
	run *check.Run
}

// New returns the check, which no option turns off.
func New(check.Options) check.Check { return &checker{} }

func (c *checker) Start(_ context.Context, run *check.Run) { c.run = run }

func (c *checker) Finish(ctx context.Context, report *check.Report) error {
	if !c.run.HasJournal {
		return nil
	}
	if status := c.status(ctx); status.Refused.After(c.run.Began) {
		report.Warnings = append(report.Warnings, event.Warning{Text: status.Message})
	}
	return nil
}

// status is zero if the cluster does not answer, which the run reports, or if an older seatrial started it.
func (c *checker) status(ctx context.Context) journal.StoreStatus {
	var status journal.StoreStatus
	body, err := c.run.Client.Typed.Discovery().RESTClient().Get().AbsPath(journal.StorePath).MaxRetries(0).DoRaw(ctx)
	if err != nil || json.Unmarshal(body, &status) != nil {
		return journal.StoreStatus{}
	}
	return status
}
