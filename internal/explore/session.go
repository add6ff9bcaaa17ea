package explore

import (
	"context"

	"github.com/seatrial/seatrial/internal/explore/lab"
)

// session plays runs on the clusters of one profile. It keeps to one cluster for as long as that can be used.
type session struct {
	pool    *lab.Pool
	profile string
	lab     *lab.Lab
	// masks hide the secrets of each cluster that was used.
	masks []func(string) string
}

// use makes a cluster the session's.
func (s *session) use(ctx context.Context, l *lab.Lab) {
	s.end(ctx)
	s.lab, s.masks = l, append(s.masks, l.Secrets().Mask)
}

func (s *session) end(ctx context.Context) {
	if s.lab != nil {
		s.pool.Put(ctx, s.lab)
		s.lab = nil
	}
}

func (s *session) ready(ctx context.Context) error {
	if s.lab != nil && !s.lab.IsSpoilt() {
		return nil
	}
	l, err := s.pool.Get(ctx, s.profile)
	if err != nil {
		return err
	}
	s.use(ctx, l)
	return nil
}

func (s *session) run(ctx context.Context, script lab.Script) (lab.Outcome, error) {
	if err := s.ready(ctx); err != nil {
		return lab.Outcome{}, err
	}
	return s.lab.Run(ctx, script)
}

func (s *session) mask(text string) string {
	for _, mask := range s.masks {
		text = mask(text)
	}
	return text
}

func (s *session) restartOperator(ctx context.Context) error {
	if s.lab == nil || s.lab.IsSpoilt() {
		return nil // The next cluster has another process anyway.
	}
	return s.lab.RestartOperator(ctx)
}
