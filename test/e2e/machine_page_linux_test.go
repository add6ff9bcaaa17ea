//go:build machine

package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/clustertest"
	"github.com/seatrial/seatrial/internal/report"
)

const pageTests = `
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: quiet}
spec:
  steps: [{try: [{create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: of-the-other-test}}}}]}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: wrong}
spec:
  steps:
    - name: <img src=x onerror="document.title='run'">
      try:
        - create: {resource: {apiVersion: v1, kind: Secret, metadata: {name: pin}, stringData: {pin: "x9!z"}}}
        - create:
            resource:
              apiVersion: v1
              kind: ConfigMap
              metadata: {name: one, labels: {counted: ""}}
              data: {note: "</script><script>document.title='run'</script>{{script}}", copy: open-sesame}
        - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: tally, namespace: default}, data: {count: "1"}}}
        - script:
            content: |
              kubectl create -n default -f - <<END
              apiVersion: v1
              kind: ConfigMap
              metadata:
                name: dependent
                ownerReferences:
                  - {apiVersion: v1, kind: ConfigMap, name: tally, uid: $(kubectl get -n default cm/tally -o jsonpath={.metadata.uid})}
              END
            timeout: 1m
        - script:
            content: kubectl rollout restart deployment/tally -n default && kubectl rollout status deployment/tally -n default && false
            timeout: 1m
`

func TestMachinePageShowsARun(t *testing.T) {
	project := sharedProject{binary: clustertest.Binary(t), dir: t.TempDir(), home: t.TempDir()}
	for name, text := range map[string]string{
		"seatrial.yaml": fmt.Sprintf("apiVersion: seatrial/v1\nimages: [{name: example.com/app, go: %q}]\n"+
			"components: [{name: tally, manifests: [%q]}]",
			must(filepath.Abs("testdata/app")), must(filepath.Abs("testdata/tally.yaml"))),
		"chainsaw-test.yaml": pageTests,
	} {
		if err := os.WriteFile(filepath.Join(project.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, status := project.run(project.dir, "test", "--cover", "--check-rbac", "--artifacts=out"); status != 1 {
		t.Fatalf("exit status %d:\n%s", status, output)
	}
	file := filepath.Join(project.dir, "out", "report.html")
	for _, secret := range []string{"open-sesame", "x9!z", base64.StdEncoding.EncodeToString([]byte("x9!z"))} {
		if bytes.Contains(must(os.ReadFile(file)), []byte(secret)) {
			t.Errorf("the page has %q", secret)
		}
	}

	b := openBrowser(t)
	b.load(file)
	for scheme, paper := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(17, 22, 28)"} {
		b.look(scheme)
		if b.evaluate(`getComputedStyle(document.body).backgroundColor`) != paper {
			t.Errorf("the page is not %s", scheme)
		}
	}
	const sections = `[...document.querySelectorAll("h2")].map((h) => h.textContent).join()`
	if got := b.evaluate(sections); got != "Failures,Set-up,Coverage,Permissions,Tests" {
		t.Errorf("the sections are %s", got)
	}
	checkTimeline(t, b)
	const counts = `[document.title.split(":")[0], document.querySelectorAll("img, main script, .moment b").length, ` +
		`performance.getEntriesByType("resource").length].join()`
	if got := b.evaluate(counts); got != "Failed,0,0" {
		t.Errorf("title, foreign elements and requests: %s", got)
	}
}

func checkTimeline(t *testing.T, b *browser) {
	const failedTest = `document.querySelector("details.test").innerText`
	b.unfold("#failure-1 .timeline")
	b.unfold(".moment details")
	text := b.evaluate(failedTest)
	for _, want := range []string{
		`<img src=x onerror=`, `</script><script>document.title='run'</script>{{script}}`, `data.copy: "(secret)"`,
		"default/tally\nupdate ConfigMap default/tally\ndata.count: \"0\" → \"1\"", "after the write",
		// The test named only the ConfigMap that owns this one.
		"create ConfigMap default/dependent",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the failed test lacks %q:\n%s", want, text)
		}
	}
	b.evaluate(`document.querySelector("#failure-1 label:last-child input").click()`)
	everything := b.evaluate(failedTest)
	for _, foreign := range []string{"<b>counted</b> 1 (secret)", "ScalingReplicaSet"} {
		if strings.Contains(text, foreign) || !strings.Contains(everything, foreign) {
			t.Errorf("%q must be shown only on request:\n%s\n\nand then:\n%s", foreign, text, everything)
		}
	}
	if strings.Contains(text, "of-the-other-test") {
		t.Errorf("the failed test has another's write:\n%s", text)
	}
}

func writePage(t testing.TB, run report.Run) string {
	file := filepath.Join(t.TempDir(), "report.html")
	if err := report.WriteHTML(file, run); err != nil {
		t.Fatal(err)
	}
	return file
}

// fourFailures ran side by side. Each has a long message, and a stack trace in all the places that can hold one.
func fourFailures() report.Run {
	run := report.Run{Project: "</title><img src=x>", Started: time.Now(), Elapsed: 9 * time.Second}
	trace := "\n" + string(debug.Stack())
	entries := []event.TimelineEntry{{Time: run.Started.Add(-time.Second), Until: run.Started.Add(time.Second), Kind: event.GapEntry}}
	for _, name := range []string{"first", "second", "third", "fourth"} {
		failure := event.Failure{
			Step: "grow", Message: "<b>no</b>" + trace + strings.Repeat("a line\n", 200), Causes: []string{"cause of " + name + trace},
		}
		run.Results = append(run.Results, event.Result{
			Name: name, Namespace: name, Verdict: event.Failed, Started: run.Started, Elapsed: run.Elapsed,
			Failures: []event.Failure{failure}, Output: trace,
		})
		entries = append(entries, event.TimelineEntry{Time: run.Started, Kind: event.LogEntry, Message: "error in " + name + trace})
	}
	run.Warnings = []event.Warning{{Text: strings.Repeat("long ", 99), Detail: trace}}
	run.Timeline = func() []event.TimelineEntry { return entries }
	return run
}

func TestMachinePageShowsFourFailuresAtAGlance(t *testing.T) {
	b := openBrowser(t)
	b.load(writePage(t, fourFailures()))
	const inSight = `[...document.querySelectorAll("nav a")].filter((a) => a.getBoundingClientRect().bottom < innerHeight)` +
		`.map((a) => a.innerText.match(/cause of \w+|warning/)).join()`
	for _, width := range []int{380, 1180} {
		b.resize(width, 800)
		b.expect(inSight, "cause of first,cause of second,cause of third,cause of fourth,warning")
		b.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
		b.expect(`document.querySelector("#failure-1").offsetHeight < innerHeight`, "true")
	}
	b.look("light")
	b.expect(`document.title`, "Failed: </title><img src=x>")

	// The keys follow the second link, unfold its first trace, and open its timeline.
	b.press(tabKey, tabKey, enterKey)
	b.expect(`document.activeElement.parentElement.id`, "failure-2")
	const showsFrames = `document.body.innerText.includes("debug.Stack")`
	b.expect(showsFrames, "false")
	b.press(tabKey, enterKey)
	b.expect(showsFrames, "true")
	b.press(enterKey, tabKey, tabKey, tabKey, enterKey)
	b.expect(`[...document.querySelectorAll(".moment")].map((row) => row.innerText.match(/gap|error in \w+/)).join()`,
		"gap,error in second")
	b.unfold("#failure-2 details:not(.trace)")
	b.expect(showsFrames, "false")
	b.expect(`document.querySelectorAll("img, .mono b, .what b").length`, "0")

	for heading, err := range map[string]error{"Error": errors.New("no image"), "Interrupted": report.ErrInterrupted} {
		b.load(writePage(t, report.Run{Project: "empty"}.EndedBy(err)))
		b.expect(`document.title + ", " + document.querySelector("h1").innerText`, heading+": empty, "+heading+": empty")
		b.expect(`document.querySelector("nav .what").innerText`, err.Error())
	}
}

// longPage has 1,000 tests with 50 writes each, of which the last but one failed.
func longPage(t testing.TB) string {
	run := report.Run{Project: "long", Started: time.Now(), Elapsed: 1000 * time.Second}
	var happenings []event.TimelineEntry
	for i := range 1000 {
		name, started := fmt.Sprint("test-", i), run.Started.Add(time.Duration(i)*time.Second)
		result := event.Result{Name: name, Namespace: name, Verdict: event.Passed, Started: started, Elapsed: time.Second}
		run.Results = append(run.Results, result)
		for j := range 50 {
			happenings = append(happenings, event.TimelineEntry{
				Time: started.Add(time.Duration(j) * time.Millisecond), Kind: event.WriteEntry,
				Namespace: name, Source: "operator", Message: "update Widget " + name,
				Changes: []event.Change{{Path: "status.size", Before: fmt.Sprint(j), After: fmt.Sprint(j + 1)}},
			})
		}
	}
	run.Results[998].Verdict, run.Timeline = event.Failed, func() []event.TimelineEntry { return happenings }
	return writePage(t, run)
}

func TestMachineLongPageBuildsOnlyWhatIsOpen(t *testing.T) {
	b := openBrowser(t)
	b.load(longPage(t))
	const state = `[document.querySelector("details.test summary").textContent.match(/test-\d+?(?=1.0 s)/), ` +
		`...["details.test", ".moment"].map((s) => document.querySelectorAll(s).length)].join()`
	if got := b.evaluate(state); got != "test-998,301,0" {
		t.Errorf("first test, tests and moments: %s", got)
	}
	b.evaluate(`const search = document.querySelector("[type=search]"); search.value = "TEST-777"; search.oninput();
		const found = document.querySelector("section:last-child details"); ` +
		`new Promise((done) => { found.addEventListener("toggle", () => done()); found.open = true })`)
	if got := b.evaluate(state); got != "test-998,2,50" {
		t.Errorf("after a search: %s", got)
	}
}

func BenchmarkLongPageLoads(b *testing.B) {
	tab, file := openBrowser(b), longPage(b)
	for b.Loop() {
		tab.load(file)
		tab.evaluate(`new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))`)
	}
}
