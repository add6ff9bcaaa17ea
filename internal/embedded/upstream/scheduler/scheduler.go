// Package scheduler starts kube-scheduler without its command.
package scheduler

import (
	"context"

	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/settings"
)

// Scheduler is a scheduler whose flags have been parsed.
type Scheduler struct{ options *options.Options }

// New parses kube-scheduler's flags.
func New(flags []string) (*Scheduler, error) {
	o := options.NewOptions()
	if err := settings.ParseFlags("the scheduler", *o.Flags, flags); err != nil {
		return nil, err
	}
	return &Scheduler{options: o}, nil
}

// Run schedules pods until ctx ends.
func (s *Scheduler) Run(ctx context.Context) error {
	config, scheduler, err := app.Setup(ctx, s.options)
	if err != nil {
		return err
	}
	return app.Run(ctx, config, scheduler)
}
