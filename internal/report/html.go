package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

//go:embed page
var pageFiles embed.FS

// Run is all that the reports show.
type Run struct {
	Project  string
	Started  time.Time
	Elapsed  time.Duration
	SetUp    []Span
	Results  []event.Result
	Warnings []event.Warning
	event.Findings
}

// Span is a step of setting up or tearing down.
type Span struct {
	event.StepFinished
	Started time.Time
}

// WriteHTML writes a page that needs no other file. Its script builds it from
// JSON and only ever sets text, and its policy allows no other script.
func WriteHTML(path string, run Run) error {
	data, err := json.Marshal(pageData(run)) // escapes <, so nothing can end the element
	if err != nil {
		return err
	}
	read := func(names ...string) (text string) {
		for _, name := range names {
			content, _ := pageFiles.ReadFile("page/" + name)
			text += string(content)
		}
		return text
	}
	script := read("elements.js", "timeline.js", "page.js")
	sum := sha256.Sum256([]byte(script))
	page := strings.NewReplacer("{{hash}}", base64.StdEncoding.EncodeToString(sum[:]), "{{style}}", read("page.css"), "{{data}}", string(data), "{{script}}", script)
	return atomicfile.Publish(path, []byte(page.Replace(read("page.html"))))
}

type fields = map[string]any

// pageData has times as milliseconds from the start of the run.
func pageData(run Run) fields {
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()/100) / 10 }
	at := func(t time.Time) float64 { return ms(t.Sub(run.Started)) }
	return fields{
		"project": run.Project, "started": run.Started, "ms": ms(run.Elapsed), "reaction": ReactionTime(run.Results), "coverage": withoutProfile(run.Coverage),
		"warnings": each(run.Warnings, func(w event.Warning) any { return describeWarning(w) }),
		"stubs":    each(run.Stubs, func(name string) any { return name }),
		"setUp": each(run.SetUp, func(s Span) any {
			return fields{"name": s.Name, "detail": s.Detail, "at": at(s.Started), "ms": ms(s.Elapsed), "failed": s.Failed}
		}),
		"rights": each(run.Permissions, func(r event.Permissions) any {
			return fields{"who": r.Subject(), "denied": r.Denied, "unused": r.Unused, "minimal": r.Minimal}
		}),
		"tests": each(run.Results, func(r event.Result) any {
			return fields{
				"suite": r.Suite, "name": r.Name, "place": input.Position{File: r.File, Line: r.Line}.String(), "namespace": r.Namespace, "verdict": r.Verdict,
				"at": at(r.Started), "ms": ms(r.Elapsed), "skipReason": r.SkipReason, "output": plain(r.Output),
				"failures": each(r.Failures, func(f event.Failure) any { return plain(describeFailure(r.Name, f)) }),
				"operations": each(r.Operations, func(o event.Operation) any {
					return []any{at(o.Started), ms(o.Elapsed), o.Step, strings.TrimSpace(o.Verb + " " + o.Subject), o.Failed, o.Reaction.Seconds() * 1000}
				}),
			}
		}),
		// Lists, since there are many of these.
		"happenings": each(run.Timeline(), func(h event.TimelineEntry) any {
			changes := each(h.Changes, func(c event.Change) any { return []string{c.Path, c.Before, c.After} })
			return []any{at(h.Time), h.Kind, h.Namespace, h.Source, plain(h.Message), changes, h.Warning, h.System}
		}),
	}
}

func withoutProfile(coverage *event.Coverage) *event.Coverage {
	if coverage == nil {
		return nil
	}
	short := *coverage
	short.Profile = ""
	return &short
}

// each never returns nil, which JSON would spell as null.
func each[T any](items []T, convert func(T) any) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
