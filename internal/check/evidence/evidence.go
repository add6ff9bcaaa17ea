// Package evidence saves the state of the cluster in which a test failed, and finds
// the likely causes in it. Whatever cannot be read is left out.
package evidence

import (
	"context"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// collectTimeout keeps a cluster that has stopped answering from holding up the run.
const collectTimeout = 20 * time.Second

// collector is both the check and its failure hook.
type collector struct {
	check.Base
	// dir gets a folder for each failed test. It is made when first needed.
	dir string
	// prefix starts the name of each folder.
	prefix string
	run    *check.Run
}

// New returns the check, which is always on.
func New(options check.Options) check.Check {
	return &collector{dir: options.EvidenceDir, prefix: options.EvidencePrefix}
}

func (c *collector) Start(_ context.Context, run *check.Run) { c.run = run }

func (c *collector) BeforeSuite(_ context.Context, _ check.Suite, hooks *suite.Hooks) error {
	hooks.Failure = append(hooks.Failure, c)
	return nil
}

func (c *collector) Investigate(ctx context.Context, test event.Result, failure suite.FailureContext) suite.Diagnosis {
	saving, cancel := loadaware.WithTimeout(ctx, collectTimeout)
	defer cancel()
	s := takeSnapshot(saving, c.run.Client, failure, test.Started)
	secretwatch.Sync(saving, c.run.Client, c.run.Secrets)
	folder, err := c.saveSnapshot(c.prefix+test.Name, s)
	if err != nil {
		c.run.Emit(event.Warning{Text: fmt.Sprintf("cannot save the state in which %s failed: %v", test.Name, err)})
	}
	if saving.Err() != nil {
		return suite.Diagnosis{Causes: explainForbidden(failure.Message), EvidenceDir: folder} // Half a snapshot would mislead.
	}
	searching, cancel := loadaware.WithTimeout(ctx, collectTimeout)
	defer cancel()
	return suite.Diagnosis{Causes: c.causes(searching, s), EvidenceDir: folder}
}

func (*collector) Explain(text string) []string { return explainForbidden(text) }

// AfterFailedTest adds the test's failures and output to its folder.
func (c *collector) AfterFailedTest(ctx context.Context, result event.Result) {
	if result.Evidence == "" {
		return
	}
	secretwatch.Sync(ctx, c.run.Client, c.run.Secrets)
	if err := c.saveResult(result); err != nil {
		c.run.Emit(event.Warning{Text: fmt.Sprintf("cannot save the output of %s: %v", result.Name, err)})
	}
}
