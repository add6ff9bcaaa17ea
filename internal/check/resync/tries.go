package resync

import (
	"context"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/suite"
)

// firstTry is the hook of one test that runs beside others. It never fails the test for a finding, since
// that may be another test's doing, or work that the operator had put off and would have done in time.
type firstTry struct {
	*checker
	owns func(journal.Write) bool
	// steps counts the calls of AfterStep.
	steps int
	// suspected has the findings by the number of the step, or afterCleanUp.
	suspected map[int]*finding
}

// afterCleanUp stands for AfterTest among the numbers of steps, which count from 1.
const afterCleanUp = 0

func (f *firstTry) AfterStep(ctx context.Context) error {
	f.steps++
	return f.wait(ctx, f.steps, true)
}

func (f *firstTry) AfterTest(ctx context.Context, verify bool) error {
	return f.wait(ctx, afterCleanUp, verify)
}

func (f *firstTry) wait(ctx context.Context, step int, verify bool) error {
	s := &stop{owns: f.owns, verify: verify}
	f.barrier.wait(s, step == afterCleanUp, func(stops []*stop) { f.judge(ctx, stops) })
	if s.finding == nil {
		return s.err
	}
	f.suspected[step] = s.finding
	return &suite.Suspicion{Message: s.finding.message, SecondTry: &secondTry{checker: f.checker, suspected: f.suspected}}
}

// secondTry is the hook of a test that runs again by itself. It judges only the suspected
// steps, and after each of those it first waits to see if the operator acts without a restart.
type secondTry struct {
	*checker
	steps     int
	suspected map[int]*finding
}

func (t *secondTry) AfterStep(ctx context.Context) error {
	t.steps++
	if suspicion := t.suspected[t.steps]; suspicion != nil {
		return t.confirm(ctx, suspicion)
	}
	// Work that is still queued would hide an event that the next step causes.
	_, writes, err := t.tracker.Settle(ctx)
	t.sinceRestart = append(t.sinceRestart, writes...)
	return err
}

func (t *secondTry) AfterTest(ctx context.Context, verify bool) error {
	if suspicion := t.suspected[afterCleanUp]; suspicion != nil && verify {
		return t.confirm(ctx, suspicion)
	}
	return t.checker.AfterTest(ctx, false)
}

func (t *secondTry) confirm(ctx context.Context, suspicion *finding) error {
	s := &stop{verify: true, patient: true}
	found, err := t.stopAlone(ctx, s)
	if err != nil {
		return err
	}
	if found != nil {
		return t.report(found)
	}
	late := suspicion.changed[0]
	if suspicion.shared && !slices.ContainsFunc(s.unprompted, late.isMadeBy) {
		t.emit(event.Warning{
			Text: fmt.Sprintf("--check-resync saw a restart change %s, but not when that test ran alone; "+
				"if another test was the cause, --parallel 1 finds it", late.write.Object()),
			Detail: suspicion.message,
		})
		return nil
	}
	t.emit(event.Note{Text: fmt.Sprintf("the second try did not confirm a missed event for %s", late.write.Object())})
	return nil
}
