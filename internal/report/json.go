package report

import (
	"encoding/json"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// jsonFormat changes when a key changes its meaning or goes.
const jsonFormat = 1

type jsonReport struct {
	Format     int                   `json:"format"`
	Project    string                `json:"project,omitempty"`
	Shard      event.Shard           `json:"shard,omitzero"`
	Status     Status                `json:"status"`
	Summary    map[event.Verdict]int `json:"summary"`
	Tests      []jsonTest            `json:"tests"`
	Warnings   []jsonWarning         `json:"warnings"`
	Stubs      []string              `json:"stubs,omitempty"`
	Kubernetes []string              `json:"kubernetes,omitempty"`
}

type jsonPlace struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

type jsonTest struct {
	Suite string `json:"suite"`
	Class string `json:"class,omitempty"`
	Name  string `json:"name"`
	jsonPlace
	Kubernetes string          `json:"kubernetes,omitempty"`
	Namespace  string          `json:"namespace,omitempty"`
	Status     event.Verdict   `json:"status"`
	StartTime  time.Time       `json:"startTime"`
	EndTime    time.Time       `json:"endTime"`
	SkipReason string          `json:"skipReason,omitempty"`
	Failures   []jsonFailure   `json:"failures,omitempty"`
	Operations []jsonOperation `json:"operations,omitempty"`
	Evidence   string          `json:"evidence,omitempty"`
	Output     string          `json:"output,omitempty"`
}

type jsonFailure struct {
	Step string `json:"step,omitempty"`
	jsonPlace
	Seconds float64  `json:"seconds"`
	Message string   `json:"message"`
	Causes  []string `json:"causes,omitempty"`
}

type jsonOperation struct {
	Step    string `json:"step"`
	Verb    string `json:"verb"`
	Subject string `json:"subject,omitempty"`
	jsonPlace
	StartTime time.Time `json:"startTime,omitzero"`
	Failed    bool      `json:"failed,omitempty"`
	Seconds   float64   `json:"seconds"`
	Reaction  float64   `json:"reactionSeconds,omitempty"`
}

type jsonWarning struct {
	jsonPlace
	Message string `json:"message"`
	Detail  string `json:"detail,omitempty"`
}

// WriteJSON writes all that is known of a run's results.
func WriteJSON(path string, run Run) error {
	file := jsonReport{
		Format:     jsonFormat,
		Project:    run.Project,
		Shard:      run.Shard,
		Status:     run.Status(),
		Summary:    map[event.Verdict]int{event.Passed: 0, event.Failed: 0, event.Skipped: 0},
		Tests:      []jsonTest{},
		Warnings:   []jsonWarning{},
		Stubs:      run.Stubs,
		Kubernetes: run.Kubernetes,
	}
	for _, result := range run.Results {
		result.Kubernetes = run.kubernetesOf(result)
		file.Tests = append(file.Tests, newJSONTest(result))
		file.Summary[result.Verdict]++
	}
	for _, warning := range run.Warnings {
		file.Warnings = append(file.Warnings, jsonWarning{jsonPlace{warning.File, warning.Line}, warning.Text, warning.Detail})
	}
	encoded, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Publish(path, append(encoded, '\n'))
}

func newJSONTest(r event.Result) jsonTest {
	test := jsonTest{
		Suite:      r.Suite,
		Class:      r.Class,
		Name:       r.Name,
		jsonPlace:  jsonPlace{r.File, r.Line},
		Kubernetes: r.Kubernetes,
		Namespace:  r.Namespace,
		Status:     r.Verdict,
		StartTime:  r.Started.UTC(),
		EndTime:    r.Started.Add(r.Elapsed).UTC(),
		SkipReason: r.SkipReason,
		Evidence:   input.Display(r.Evidence),
		Output:     r.Output,
	}
	for _, f := range r.Failures {
		test.Failures = append(test.Failures, jsonFailure{
			Step:      f.Step,
			jsonPlace: jsonPlace{f.File, f.Line},
			Seconds:   f.Elapsed.Round(time.Millisecond).Seconds(),
			Message:   f.Message,
			Causes:    f.Causes,
		})
	}
	for _, o := range r.Operations {
		test.Operations = append(test.Operations, jsonOperation{
			Step:      o.Step,
			Verb:      o.Verb,
			Subject:   o.Subject,
			jsonPlace: jsonPlace{o.File, o.Line},
			StartTime: o.Started.UTC(),
			Failed:    o.Failed,
			Seconds:   o.Elapsed.Round(time.Microsecond).Seconds(),
			Reaction:  o.Reaction.Round(time.Microsecond).Seconds(),
		})
	}
	return test
}
