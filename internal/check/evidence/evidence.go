// Package evidence saves the state in which a test failed, and finds the likely
// causes in it. What cannot be read is left out.
package evidence

import (
	"context"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/suite"
)

// collectLimit keeps a cluster that has stopped answering from holding up the run.
const collectLimit = 20 * time.Second

// Collector investigates the failures of one run.
type Collector struct {
	// Client is the administrator's on the cluster that has the components.
	Client  *kube.Client
	Secrets *secret.Set
	// RefusalLog is an audit log of refused requests, if the cluster keeps one.
	RefusalLog string
	// Dir gets a folder for each failed test. It is made when first needed.
	Dir  string
	Emit event.Sink
}

var _ suite.FailureHook = (*Collector)(nil)

// Investigate saves the state in which a test failed, and finds the likely causes in it.
func (c *Collector) Investigate(ctx context.Context, test event.Result, failure suite.FailureContext) suite.Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, collectLimit)
	defer cancel()
	s := c.takeSnapshot(ctx, failure, test.Started)
	secretwatch.Sync(ctx, c.Client, c.Secrets)
	folder, err := c.save(test, s)
	if err != nil {
		c.Emit(event.Warning{Text: fmt.Sprintf("cannot save the state in which %s failed: %v", test.Name, err)})
	}
	return suite.Diagnosis{Causes: c.causes(ctx, s), EvidenceDir: folder}
}

// Explain gives the missing RBAC rule for each request that text quotes as forbidden.
func (*Collector) Explain(text string) []string { return explainForbidden(text) }
