package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"
)

func TestInterruptsAtRandomMoments(t *testing.T) {
	t.Parallel()
	interruptAtRandom(t, len(cycle))
}

// cycle is a day's work. Each command is interrupted, and then given again.
var cycle = []struct {
	command string
	// cold empties the cache first, so that the image is built, stored and unpacked.
	cold, leavesUp bool
}{{"up", true, true}, {"test", false, true}, {"down", false, false}, {"test", true, false}}

// interruptAtRandom draws its moments from RAPID_SEED. Each command's are spread
// evenly over its phases, as one undisturbed cycle shows them on this machine.
func interruptAtRandom(t *testing.T, moments int) {
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, uint64(moments)))
	phases, rehearsal := make([][]time.Duration, len(cycle)), newSite(t)
	project := rehearsal.project("project", smallProject)
	for i, step := range cycle {
		if step.cold {
			rehearsal.run("cache", "prune")
		}
		phases[i] = timePhases(rehearsal.start(step.command, project))
	}
	rehearsal.nothingIsLeft()

	rounds := (moments + len(cycle) - 1) / len(cycle)
	plans := make([][]moment, rounds)
	for i := range cycle {
		for round, part := range random.Perm(rounds) {
			if round*len(cycle)+i < moments {
				m := momentAt(phases[i], (float64(part)+random.Float64())/float64(rounds))
				m.blow = blows[(round+i)%len(blows)]
				plans[round] = append(plans[round], m)
			}
		}
	}
	for round, plan := range plans {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			t.Parallel()
			newSite(t).endure(plan)
		})
	}
}

// timePhases returns the times before, between and after a command's lines.
func timePhases(c *invocation) (phases []time.Duration) {
	for open := true; open; {
		began := time.Now()
		_, open = <-c.lines
		phases = append(phases, time.Since(began))
	}
	c.ends(0)
	return phases
}

const (
	interrupt = "SIGINT"
	kill      = "SIGKILL"
	// killAll is how CI ends a job.
	killAll = "SIGKILL of everything"
)

var blows = []string{interrupt, kill, killAll, interrupt, kill}

// moment is a delay after some lines of output. The next line cuts it short.
type moment struct {
	lines int
	delay time.Duration
	blow  string
}

// momentAt takes a place from 0 to 1. Long phases get more of that range, and short ones still get some.
func momentAt(phases []time.Duration, place float64) moment {
	var total time.Duration
	for _, phase := range phases {
		total += phase
	}
	for i, phase := range phases {
		share := (2*float64(phase)/float64(total) + 1/float64(len(phases))) / 3
		if place < share {
			return moment{lines: i, delay: time.Duration(place / share * float64(phase))}
		}
		place -= share
	}
	return moment{lines: len(phases) - 1}
}

func (s *site) endure(plan []moment) {
	project := s.project("project", smallProject)
	for i, m := range plan {
		step := cycle[i]
		if step.cold {
			s.run("cache", "prune")
		}
		s.noteCgroups()
		s.Logf("%s of %s, %v after %d lines", m.blow, step.command, m.delay, m.lines)
		status := s.strike(s.start(step.command, project), m)
		if m.blow == interrupt && !step.leavesUp && status != -1 {
			s.nothingIsLeft() // even without a next command
		}
		if step.command == "test" && step.leavesUp && m.blow == killAll {
			s.run("up", project)
		}
		if s.run(step.command, project); step.leavesUp {
			s.noScrapIsLeft()
			s.inRole("supervisor")
			s.inRole("forwarder")
		} else {
			s.nothingIsLeft()
		}
	}
	s.run("down", project)
	s.nothingIsLeft()
}

func (c *invocation) awaitMoment(m moment) {
	for range m.lines {
		<-c.lines
	}
	select {
	case <-c.lines:
	case <-time.After(m.delay):
	}
}

func (s *site) strike(c *invocation, m moment) (status int) {
	c.awaitMoment(m)
	switch s.noteCgroups(); m.blow {
	case interrupt:
		_ = c.Process.Signal(syscall.SIGINT)
	case kill:
		_ = c.Process.Kill()
	case killAll:
		s.killAll()
	}
	// It may have finished first, or not have got as far as catching signals.
	if _, status = c.finish(); status != 130 && status != 0 && status != -1 {
		s.Errorf("the command exited with %d", status)
	}
	return status
}
