package resourcemetrics

import (
	"errors"
	"slices"
	"sync"
	"time"
)

// A rate of CPU use needs two samples. The time between them is the window.
const (
	minWindow = time.Second
	// usualWindow is the interval at which metrics-server scrapes, and at which an autoscaler asks.
	usualWindow = 15 * time.Second
	maxWindow   = time.Minute
)

// span is two samples of one node.
type span struct{ earlier, latest sample }

// sampler scrapes when it is asked, and keeps a few samples for later requests to compare with.
type sampler struct {
	scrape func(node string) (sample, error)

	mu sync.Mutex
	// history has each node's samples from the oldest on, at least minWindow apart.
	history map[string][]sample
}

func newSampler(scrape func(node string) (sample, error)) *sampler {
	return &sampler{scrape: scrape, history: map[string][]sample{}}
}

// measureAll leaves out the nodes that do not answer, as metrics-server does. It fails only if none answers.
func (s *sampler) measureAll(nodes []string) (map[string]span, error) {
	spans, errs := make([]span, len(nodes)), make([]error, len(nodes))
	var scrapes sync.WaitGroup
	for i, node := range nodes {
		scrapes.Go(func() { spans[i], errs[i] = s.measure(node) })
	}
	scrapes.Wait()
	measured := map[string]span{}
	for i, node := range nodes {
		if errs[i] == nil {
			measured[node] = spans[i]
		}
	}
	if len(measured) == 0 {
		return nil, errors.Join(errs...)
	}
	return measured, nil
}

// measure takes up to minWindow if nobody has asked lately.
func (s *sampler) measure(node string) (span, error) {
	latest, err := s.scrape(node)
	if err != nil {
		return span{}, err
	}
	earlier := s.record(node, latest)
	if window := latest.node.at.Sub(earlier.node.at); window < minWindow {
		time.Sleep(minWindow - window)
		if latest, err = s.scrape(node); err != nil {
			return span{}, err
		}
		s.record(node, latest)
	}
	return span{earlier: earlier, latest: latest}, nil
}

// record keeps a sample, and returns the best one to compare it with, which may be itself.
func (s *sampler) record(node string, latest sample) sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	age := func(old sample) time.Duration { return latest.node.at.Sub(old.node.at) }
	// A sample can be from the future if the clock was set back, or a little so if another request overtook this one.
	kept := slices.DeleteFunc(s.history[node], func(old sample) bool { return age(old) > maxWindow || age(old) < -minWindow })
	for len(kept) > 1 && age(kept[1]) > usualWindow-minWindow {
		kept = slices.Delete(kept, 0, 1)
	}
	if len(kept) == 0 || age(kept[len(kept)-1]) >= minWindow {
		kept = append(kept, latest)
	}
	s.history[node] = kept
	return kept[0]
}
