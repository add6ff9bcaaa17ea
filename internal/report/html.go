package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html"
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
	script := pageFile("elements.js") + pageFile("text.js") + pageFile("timeline.js") + pageFile("overview.js") + pageFile("page.js")
	sum := sha256.Sum256([]byte(script))
	heading := pageHeading(run.Status())
	if run.Project != "" {
		heading += ": " + run.Project
	}
	placeholders := strings.NewReplacer(
		"{{hash}}", base64.StdEncoding.EncodeToString(sum[:]),
		"{{title}}", html.EscapeString(heading),
		"{{style}}", pageFile("page.css"),
		"{{data}}", string(data),
		"{{script}}", script,
	)
	return atomicfile.Publish(path, []byte(placeholders.Replace(pageFile("page.html"))))
}

func pageHeading(status Status) string {
	return strings.ToUpper(string(status[:1])) + string(status[1:])
}

func pageFile(name string) string {
	content, _ := pageFiles.ReadFile("page/" + name) // It is embedded, so this cannot fail.
	return string(content)
}

type fields = map[string]any

// pageEncoder converts the parts of a run into what the page's script reads.
type pageEncoder struct {
	started  time.Time
	timeline timelineIndex
	traceTable
}

func pageData(run Run) fields {
	var entries, gaps []event.TimelineEntry
	for _, entry := range run.Timeline() {
		if entry.Kind == event.GapEntry {
			gaps = append(gaps, entry)
		} else {
			entries = append(entries, entry)
		}
	}
	p := &pageEncoder{started: run.Started, timeline: newTimelineIndex(entries, run.Results)}
	data := fields{
		"project":  run.Project,
		"status":   run.Status(),
		"heading":  pageHeading(run.Status()),
		"started":  run.Started,
		"ms":       milliseconds(run.Elapsed),
		"reaction": ReactionTime(run.Results),
		"coverage": withoutProfile(run.Coverage),
		"warnings": each(run.Warnings, p.warning),
		"stubs":    each(run.Stubs, func(name string) any { return name }),
		"setUp": each(run.SetUp, func(s Span) any {
			name := withVersion(s.Name, s.Kubernetes)
			return fields{"name": name, "detail": s.Detail, "at": p.at(s.Started), "ms": milliseconds(s.Elapsed), "failed": s.Failed}
		}),
		"permissions": each(run.Permissions, func(p event.Permissions) any {
			return fields{"subject": p.Subject(), "denied": p.Denied, "unused": p.Unused, "minimal": p.Minimal}
		}),
		"tests":    each(run.Results, p.test),
		"timeline": each(entries, p.entry),
		"gaps": each(gaps, func(gap event.TimelineEntry) any {
			return fields{"at": p.at(gap.Time), "until": p.at(gap.Until), "message": gap.Message}
		}),
	}
	data["kubernetes"] = strings.Join(run.Kubernetes, ", ")
	data["traces"] = p.traces
	return data
}

// at returns the milliseconds from the start of the run.
func (p *pageEncoder) at(t time.Time) float64 { return milliseconds(t.Sub(p.started)) }

func (p *pageEncoder) warning(w event.Warning) any {
	text := describeWarning(event.Warning{Text: w.Text, File: w.File, Line: w.Line})
	return fields{"gist": gist(text, ""), "text": p.fold(text), "detail": p.fold(w.Detail)}
}

// entry returns a list and not an object, since there may be very many.
func (p *pageEncoder) entry(e event.TimelineEntry) any {
	changes := each(e.Changes, func(c event.Change) any { return []string{c.Path, c.Before, c.After} })
	return []any{p.at(e.Time), e.Kind, e.Namespace, e.Source, p.fold(e.Message), changes, e.Warning, e.System}
}

func (p *pageEncoder) test(r event.Result) any {
	from, to := p.timeline.during(r)
	return fields{
		"suite":      r.Suite,
		"name":       title(r),
		"place":      input.Position{File: r.File, Line: r.Line}.String(),
		"namespace":  r.Namespace,
		"verdict":    r.Verdict,
		"at":         p.at(r.Started),
		"ms":         milliseconds(r.Elapsed),
		"skipReason": r.SkipReason,
		"evidence":   input.Display(r.Evidence),
		"output":     p.fold(r.Output),
		"range":      []int{from, to},
		"own":        p.timeline.own(r),
		"failures":   each(r.Failures, func(f event.Failure) any { return p.failure(f, r.Namespace) }),
		"operations": each(r.Operations, func(o event.Operation) any {
			action := strings.TrimSpace(o.Verb + " " + o.Subject)
			return []any{p.at(o.Started), milliseconds(o.Elapsed), o.Step, action, o.Failed, o.Reaction.Seconds() * 1000}
		}),
	}
}

func (p *pageEncoder) failure(f event.Failure, namespace string) any {
	failure := fields{
		"step":    f.Step,
		"place":   input.Position{File: f.File, Line: f.Line}.String(),
		"ms":      milliseconds(f.Elapsed),
		"message": p.fold(f.Message),
		"gist":    gist(f.Message, namespace),
		"causes":  each(f.Causes, p.fold),
	}
	if len(f.Causes) > 0 {
		failure["causeGist"] = gist(f.Causes[0], namespace)
	}
	return failure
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
