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

// Scene is where a test was at work.
type Scene struct {
	Client *kube.Client
	// Namespace is the test's own. Without one, all that is new on the cluster counts.
	Namespace string
	// Touched selects what the test wrote or looked at.
	Touched []kube.Query
	// Message is the failure's.
	Message string
}

// Collect returns the likely causes of a test's failure, and the folder in which
// it saved what it saw.
func (c *Collector) Collect(ctx context.Context, test event.Result, scene Scene) (causes []string, folder string) {
	ctx, cancel := context.WithTimeout(ctx, collectLimit)
	defer cancel()
	s := c.takeSnapshot(ctx, scene, test.Started)
	c.SyncSecrets(ctx)
	folder, err := c.save(test, s)
	if err != nil {
		c.Emit(event.Warning{Text: fmt.Sprintf("cannot save the state in which %s failed: %v", test.Name, err)})
	}
	return c.causes(ctx, s), folder
}
