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

// WriteHTML writes a page that needs no other file. Its script builds it from
// JSON and only ever sets text, and its policy allows no other script.
func WriteHTML(path string, run Run) error {
	data, err := json.Marshal(pageData(run)) // escapes <, so nothing can end the element
	if err != nil {
		return err
	}
	script := pageFile("elements.js") + pageFile("timeline.js") + pageFile("page.js")
	sum := sha256.Sum256([]byte(script))
	placeholders := strings.NewReplacer(
		"{{hash}}", base64.StdEncoding.EncodeToString(sum[:]),
		"{{style}}", pageFile("page.css"),
		"{{data}}", string(data),
		"{{script}}", script,
	)
	return atomicfile.Publish(path, []byte(placeholders.Replace(pageFile("page.html"))))
}

func pageFile(name string) string {
	content, _ := pageFiles.ReadFile("page/" + name) // It is embedded, so this cannot fail.
	return string(content)
}

type fields = map[string]any

// pageData returns what the page's script reads. Its times are milliseconds from the start of the run.
func pageData(run Run) fields {
	at := func(t time.Time) float64 { return milliseconds(t.Sub(run.Started)) }
	return fields{
		"project":  run.Project,
		"status":   run.Status(),
		"started":  run.Started,
		"ms":       milliseconds(run.Elapsed),
		"reaction": ReactionTime(run.Results),
		"coverage": withoutProfile(run.Coverage),
		"warnings": each(run.Warnings, func(w event.Warning) any { return describeWarning(w) }),
		"stubs":    each(run.Stubs, func(name string) any { return name }),
		"setUp": each(run.SetUp, func(s Span) any {
			return fields{"name": s.Name, "detail": s.Detail, "at": at(s.Started), "ms": milliseconds(s.Elapsed), "failed": s.Failed}
		}),
		"permissions": each(run.Permissions, func(p event.Permissions) any {
			return fields{"subject": p.Subject(), "denied": p.Denied, "unused": p.Unused, "minimal": p.Minimal}
		}),
		"tests": each(run.Results, func(r event.Result) any { return testData(r, at) }),
		// Entries are lists and not objects, since there may be very many.
		"timeline": each(run.Timeline(), func(e event.TimelineEntry) any {
			changes := each(e.Changes, func(c event.Change) any { return []string{c.Path, c.Before, c.After} })
			return []any{at(e.Time), e.Kind, e.Namespace, e.Source, plain(e.Message), changes, e.Warning, e.System}
		}),
	}
}

func testData(r event.Result, at func(time.Time) float64) fields {
	return fields{
		"suite":      r.Suite,
		"name":       r.Name,
		"place":      input.Position{File: r.File, Line: r.Line}.String(),
		"namespace":  r.Namespace,
		"verdict":    r.Verdict,
		"at":         at(r.Started),
		"ms":         milliseconds(r.Elapsed),
		"skipReason": r.SkipReason,
		"output":     plain(r.Output),
		"failures":   each(r.Failures, func(f event.Failure) any { return plain(describeFailure(r.Name, f)) }),
		"operations": each(r.Operations, func(o event.Operation) any {
			title := strings.TrimSpace(o.Verb + " " + o.Subject)
			return []any{at(o.Started), milliseconds(o.Elapsed), o.Step, title, o.Failed, o.Reaction.Seconds() * 1000}
		}),
	}
}

// milliseconds keeps one decimal place.
func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()/100) / 10 }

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
