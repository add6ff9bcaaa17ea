package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

// position is how a mismatch points into the test's file.
var position = regexp.MustCompile(`   \S+:\d+`)

func failureMessages(result event.Result) string {
	var messages []string
	for _, failure := range result.Failures {
		messages = append(messages, position.ReplaceAllString(failure.Message, ""))
	}
	return strings.Join(messages, "\n")
}

// storedConfigMap is the ConfigMap "a" with one value.
func storedConfigMap(value string) string {
	const metadata = `{"namespace": "ns", "name": "a", "uid": "1"}`
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": %s, "data": {"k": %q}}`, metadata, value)
}

func listOf(items ...string) response {
	return response{body: `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + `]}`}
}

func status(code int, reason, message string) response {
	const format = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q}`
	return response{code: code, body: fmt.Sprintf(format, code, reason, message)}
}

func TestOperationsOnObjects(t *testing.T) {
	const (
		object     = "apiVersion: v1, kind: ConfigMap, metadata: {name: a}"
		held       = "apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {seatrial/hold-for: 1h}}"
		wantsError = "expect: [{check: {($error != null): true}}]"
		get, list  = "GET configmaps/a", "GET configmaps"
		post       = "POST configmaps"
		patch      = "PATCH configmaps/a"
		remove     = "DELETE configmaps/a"
	)
	stored := response{body: storedConfigMap("old")}
	for _, c := range []struct {
		name, try   string
		script      script
		wantWrites  []string
		wantFailure string
	}{
		{
			name: "apply creates, and the clean-up deletes", try: "{apply: {resource: {" + object + "}}}",
			script: script{post: {stored}}, wantWrites: []string{post, remove},
		},
		{
			name: "apply patches what exists, retries a conflict and deletes nothing", try: "{apply: {resource: {" + object + "}}}",
			script:     script{get: {stored}, patch: {status(http.StatusConflict, "Conflict", "changed"), stored}},
			wantWrites: []string{patch, patch},
		},
		{
			name: "a dry run leaves nothing to delete", try: "{create: {dryRun: true, resource: {" + object + "}}}",
			script: script{post: {stored}}, wantWrites: []string{post},
		},
		{
			name: "apply does not retry a malformed object", try: "{apply: {resource: {" + object + "}}}",
			script:     script{post: {status(http.StatusBadRequest, "BadRequest", "strict decoding error")}},
			wantWrites: []string{post}, wantFailure: "ConfigMap ns/a\n  strict decoding error",
		},
		{
			name: "an expected error", try: "{create: {resource: {" + object + "}, " + wantsError + "}}",
			script: script{post: {status(http.StatusForbidden, "Forbidden", "denied")}}, wantWrites: []string{post},
		},
		{
			name: "an expected error that does not come", try: "{create: {resource: {" + object + "}, " + wantsError + "}}",
			script: script{post: {stored}}, wantWrites: []string{post, remove},
			wantFailure: "ConfigMap ns/a\n  ($error != null): want true, got false\nthe cluster accepted it",
		},
		{
			name: "no expectation excuses an object that exists", try: "{create: {resource: {" + object + "}, " + wantsError + "}}",
			script: script{post: {status(http.StatusConflict, "AlreadyExists", "exists")}}, wantWrites: []string{post},
			wantFailure: "ConfigMap ns/a\n  exists\n" +
				"  as in Chainsaw, `expect` cannot excuse this; check for the object with `assert` or `error`",
		},
		{
			name: "delete removes what it finds", try: "{delete: {ref: {apiVersion: v1, kind: ConfigMap}}}",
			script: script{list: {listOf(storedConfigMap("old")), listOf()}}, wantWrites: []string{remove},
		},
		{
			name: "assert waits for a change", try: "{assert: {resource: {" + object + ", data: {k: new}}}}",
			script: script{list: {listOf(), listOf(storedConfigMap("old")), listOf(storedConfigMap("new"))}},
		},
		{
			name:   "assert does not accept the answer to a write that has been overwritten",
			try:    "{patch: {resource: {" + object + "}}}, {assert: {timeout: 100ms, resource: {" + object + ", data: {k: old}}}}",
			script: script{get: {stored}, patch: {stored}, list: {listOf(storedConfigMap("new"))}}, wantWrites: []string{patch},
			wantFailure: "ConfigMap ns/a\n",
		},
		{
			name: "a terminal error ends the wait", try: "{assert: {timeout: 1h, resource: {" + object + ", data: {k: ($nope)}}}}",
			script:      script{list: {listOf(storedConfigMap("old"))}},
			wantFailure: "ConfigMap ns/a\n  data.k: cannot be evaluated: variable not defined: $nope",
		},
		{
			name: "hold-for fails at the first change", try: "{assert: {resource: {" + held + ", data: {k: old}}}}",
			script:      script{list: {listOf(storedConfigMap("old")), listOf(storedConfigMap("old")), listOf(storedConfigMap("new"))}},
			wantFailure: "ConfigMap ns/a\n  data.k: want old, got new\n  it held for only ",
		},
		{
			name: "error does not pass on what it cannot read", try: "{error: {resource: {" + object + "}}}",
			script:      script{list: {status(http.StatusUnauthorized, "Unauthorized", "who are you")}},
			wantFailure: "ConfigMap ns/a\n  list configmaps: who are you",
		},
		{
			name: "error does not pass on an unknown kind", try: "{error: {resource: {apiVersion: v1, kind: ConfigMop}}}",
			wantFailure: "ConfigMop\n  the cluster has no kind ConfigMop in v1; did you mean \"ConfigMap\"?",
		},
		{
			name: "constant expressions fail at once", try: "{assert: {timeout: 1h, resource: {($namespace): other}}}",
			wantFailure: "the expressions do not hold\n  ($namespace): want other, got ns",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			fake := &fakeServer{script: c.script}
			result := runOnFake(t, fake, suite.Options{}, testDocument("{name: a}", "{steps: [{try: ["+c.try+"]}]}"))[0]
			got := failureMessages(result)
			if !strings.HasPrefix(got, c.wantFailure) || (result.Verdict == event.Passed) != (c.wantFailure == "") {
				t.Errorf("the test %s with:\n%s\nwant:\n%s", result.Verdict, got, c.wantFailure)
			}
			if got := fake.receivedWrites(); !slices.Equal(got, c.wantWrites) {
				t.Errorf("the writes were %q, want %q", got, c.wantWrites)
			}
		})
	}
}

func TestOutputsReachTheStepsLaterBlocks(t *testing.T) {
	const echo = "[{command: {entrypoint: echo, args: [$WORD, $NAMESPACE, $$, $UNSET], env: [{name: WORD, value: ($word)}]}}]"
	const try = "[{script: {content: printf hello, skipLogOutput: true, outputs: [{name: word, value: ($stdout)}]}}]"
	file := testDocument("{name: a}", "{steps: [{try: "+try+", finally: "+echo+", cleanup: "+echo+"}]}")
	result := runOnFake(t, &fakeServer{}, suite.Options{}, file)[0]
	if want := "hello ns $ $UNSET\nhello ns $ $UNSET\n"; result.Verdict != event.Passed || result.Output != want {
		t.Errorf("got %q and %+v", result.Output, result.Failures)
	}
}

func TestFailFastSkipsTheRest(t *testing.T) {
	file := testDocument("{name: a}", "{steps: [{try: [{script: {content: exit 3}}]}]}") + testDocument("{name: b}", "{steps: []}")
	results := runOnFake(t, &fakeServer{}, suite.Options{FailFast: new(true)}, file)
	if got := failureMessages(results[0]); got != "the script failed: exit status 3" {
		t.Errorf("the first test gives %q", got)
	}
	if results[1].Verdict != event.Skipped || results[1].SkipReason != suite.FailedFast {
		t.Errorf("the second test gives %+v", results[1])
	}
}

// fakeStepHook fails after every step if it has an error.
type fakeStepHook struct {
	err      error
	verified bool
}

func (*fakeStepHook) Name() string                      { return "resync" }
func (*fakeStepHook) Expectation() string               { return "no missed event" }
func (f *fakeStepHook) AfterStep(context.Context) error { return f.err }

func (f *fakeStepHook) AfterTest(_ context.Context, verify bool) error {
	f.verified = verify
	return nil
}

func TestStepHooksRunAfterTheAssertionsThatFollowAStep(t *testing.T) {
	const steps = `{steps: [
  {name: one, try: [{script: {content: "true"}}]},
  {name: two, try: [{assert: {resource: {($namespace): ns}}}, {script: {content: "true"}}]}]}`
	for _, c := range []struct {
		name, metadata string
		hookErr        error
		want           string
		wantVerified   bool
	}{
		{
			name: "passing", metadata: "{name: a}", wantVerified: true,
			want: "one script, two assert, one check resync, two script, two check resync, clean-up check resync",
		},
		{
			name: "failing", metadata: "{name: a}", hookErr: errors.New("missed"),
			want: "one script, two assert, one check resync, clean-up check resync",
		},
		{
			name: "opted out", metadata: "{name: a, annotations: {seatrial/check-resync: 'false'}}",
			want: "one script, two assert, two script, clean-up check resync",
		},
	} {
		hook := &fakeStepHook{err: c.hookErr}
		options := suite.Options{Hooks: suite.Hooks{Step: []suite.StepHook{hook}}}
		result := runOnFake(t, &fakeServer{}, options, testDocument(c.metadata, steps))[0]
		var operations []string
		for _, operation := range result.Operations {
			operations = append(operations, operation.Step+" "+operation.Verb)
		}
		if got := strings.Join(operations, ", "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
		if hook.verified != c.wantVerified || (result.Verdict == event.Failed) != (c.hookErr != nil) {
			t.Errorf("%s: the test %s, and verify was %t", c.name, result.Verdict, hook.verified)
		}
	}
}
