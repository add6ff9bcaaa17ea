package explore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/exploretest"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/project/input"
)

func saveAndRead(t *testing.T, text string) (finding, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FindingFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return readFinding(dir)
}

func encoded(steps ...workload.Step) string {
	symptoms := oracle.Symptoms{{Type: oracle.Missing, Object: exploretest.Ref("Secret ns/a")}}
	mask := strings.NewReplacer("open-sesame", "***").Replace
	return string(encodeFinding(workload.Workload{Profile: "p"}, trial.Trial{Kind: trial.Kill, Steps: steps}, symptoms, "a: b", mask))
}

func TestAFindingIsReadAsItWasWritten(t *testing.T) {
	killed := step(workload.Create, "Widget ns/a", `spec: {size: 9007199254740993, ratio: 0.5, "on": "no", id: "007", text: "a\nb: ${C}"}`)
	killed.Fault = &faults.Fault{Type: faults.Kill, Resource: "secrets", Verb: faults.Create, Skip: 1}
	steps := workload.Steps{killed, step(workload.Update, "Widget ns/a", "spec: {size: null}")}
	text := encoded(steps...)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		got, err := saveAndRead(t, saved)
		diff := cmp.Diff(steps, got.Steps)
		if diff != "" || err != nil || got.Profile != "p" || oracle.TypeOf(got.Symptoms[0]) != oracle.Missing {
			t.Errorf("got %+v, the error %v, and %s", got, err, diff)
		}
	}
}

func TestAFindingHasNoSecretAndSaysSo(t *testing.T) {
	for _, secret := range []workload.Step{
		step(workload.Create, "Secret ns/a", "data: {password: b3Blbi1zZXNhbWU=}"),
		step(workload.Create, "Widget ns/a", "spec: {urls: ['db://me:open-sesame@host']}"),
	} {
		text := encoded(secret)
		_, err := saveAndRead(t, text)
		hasLeaked := strings.Contains(text, "sesame") || strings.Contains(text, "b3Blbi1")
		if hasLeaked || err == nil || !strings.Contains(err.Error(), "secret values") {
			t.Errorf("got %v for:\n%s", err, text)
		}
	}
	harmless, _ := withoutSecrets(trial.Trial{Steps: workload.Steps{step(workload.Create, "Secret ns/a", "data: {password: YQ==}")}})
	if _, err := saveAndRead(t, encoded(harmless.Steps...)); err != nil {
		t.Errorf("a finding that does without its secrets gives %v", err)
	}
}

func TestAMistakeInAFindingIsBadInput(t *testing.T) {
	const start = "format: 1\nsymptoms: [stuck-widget-0000]\nsteps:\n"
	for text, want := range map[string]string{
		"":                                   "must hold one finding",
		"[1]":                                "this is not a finding",
		"format: 2\nnews: x":                 "from a later seatrial",
		"format: 1\nstep: []":                `unknown field "step"`,
		"format: 1":                          `it needs "format", "symptoms" and "steps"`,
		start + "- {action: make}":           `:4:3: "action" must be`,
		start + "- {action: create}":         `the step needs "apiVersion"`,
		start + "- {action: restart}":        "the first step must be",
		start + "- {action: [create, then]}": "this is not a finding",
	} {
		_, err := saveAndRead(t, text)
		if _, isInput := errors.AsType[*input.Error](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
