//go:build !quick

package chainsaw_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/clustertest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

func runFile(t *testing.T, path string) []event.Result {
	t.Helper()
	loaded, err := chainsaw.Load(&config.Config{}, config.Suite{Name: "tests", Chainsaw: path}, chainsaw.Flags{})
	if err != nil {
		t.Fatal(err)
	}
	cluster := clustertest.Shared(t)
	target := suite.Target{
		Client:     cluster.Client,
		Env:        cluster.Env,
		Kubectl:    "kubectl",
		Disposable: true,
		Scratch:    t.TempDir(),
		Secrets:    &secret.Set{},
	}
	return loaded.Run(t.Context(), target, suite.Options{}, event.Discard)
}

// run runs one test for each spec.
func run(t *testing.T, specs ...string) []event.Result {
	t.Helper()
	var text string
	for _, spec := range specs {
		text += fmt.Sprintf("---\napiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: a}\nspec: %s\n", spec)
	}
	path := filepath.Join(t.TempDir(), "chainsaw-test.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return runFile(t, path)
}

func TestPassing(t *testing.T) {
	for _, result := range runFile(t, "testdata/passing.yaml") {
		if result.Verdict != event.Passed {
			t.Errorf("%s: %+v", result.Name, result.Failures)
		}
	}
}

func TestFailuresSayWhatIsWrong(t *testing.T) {
	const (
		configMap = "apiVersion: v1, kind: ConfigMap, metadata: {name: a}"
		secret    = "apiVersion: v1, kind: Secret, metadata: {name: a}"
		given     = "{create: {resource: {" + configMap + ", data: {k: v, same: x}}}}, " +
			"{create: {resource: {" + secret + ", data: {k: aHVudGVyMg==}}}}"
	)
	for _, c := range []struct{ operation, want string }{
		{"assert: {resource: {" + configMap + ", data: {k: w, same: x}}}", `^ConfigMap \S+/a +\S+:5\n  data.k: want "?w"?, got "?v"?$`},
		{"assert: {resource: {" + secret + ", data: {k: b3RoZXI=}}}", `data.k: `},
		{"assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}", `does not exist`},
		{
			"assert: {resource: {apiVersion: v1, kind: Pod, metadata: {labels: {a: b}}}}",
			`there is none in the namespace .* with the labels`,
		},
		{"assert: {resource: {apiVersion: v1, kind: ConfigMap, data: {k: w}}}", `/a, the closest of 2`},
		{"assert: {resource: {apiVersion: v1, kind: Nope}}", `has no kind Nope`},
		{"assert: {timeout: 1h, resource: {" + configMap + ", data: {k: ($nope)}}}", `\$nope`},
		{"error: {resource: {" + configMap + ", data: {k: v}}}", `matches, and must not`},
		{"error: {resource: {" + configMap + ", (length(nothing)): 1}}", `length\(nothing\)`},
		{"error: {resource: {apiVersion: v1, kind: Nope}}", `has no kind Nope`},
		{"create: {resource: {" + configMap + "}}", `already exists`},
		{"apply: {timeout: 1h, resource: {" + configMap + ", dta: {}}}", `unknown field "dta"`},
		{"patch: {resource: {" + configMap + ", dta: {}}}", `unknown field "dta"`},
		{
			"patch: {resource: {" + configMap + "}, expect: [{check: {($error != null): true}}]}",
			`(?s)want true, got false.*accepted it`,
		},
		{"script: {content: 'echo oh no; exit 4'}", `exit status 4\n  oh no`},
		{"script: {content: 'tail -f /dev/null', timeout: 1ms}", `did not end within 1ms`},
		{"script: {content: 'echo a', check: {($stdout): b}}", `want "?b"?, got "a\\n"`},
	} {
		operation, want := c.operation, c.want
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			result := run(t, "{timeouts: {assert: 2s, error: 2s, exec: 1m, apply: 1m}, steps: [{try: ["+given+", {"+operation+"}]}]}")[0]
			if result.Verdict != event.Failed || len(result.Failures) != 1 {
				t.Fatalf("got %+v", result)
			}
			message := result.Failures[0].Message
			if !regexp.MustCompile(want).MatchString(message) || strings.Contains(message, "aHVudGVyMg") {
				t.Errorf("got:\n%s\nwant: %s", message, want)
			}
		})
	}
}

func TestBlocksRunInChainsawsOrder(t *testing.T) {
	say := func(word string) string { return "[{script: {content: echo " + word + "}}]" }
	result := run(t, fmt.Sprintf(`{timeouts: {exec: 1m}, catch: %s, steps: [
  {try: %s, catch: %s, finally: %s, cleanup: %s},
  {try: [{script: {content: exit 1}, continueOnError: true}, {script: {content: echo on; exit 1}}, {script: {content: echo never}}],
   catch: %s, cleanup: %s},
  {try: %[3]s}]}`, say("outer"), say("try"), say("never"), say("finally"), say("cleanup1"), say("catch"), say("cleanup2")))[0]
	got := strings.Join(strings.Fields(result.Output), " ")
	if got != "try finally on outer catch cleanup2 cleanup1" || len(result.Failures) != 2 {
		t.Errorf("got %q and %+v", got, result.Failures)
	}
}

func TestAChildThatHoldsTheOutputCannotOutlastTheTimeOut(t *testing.T) {
	result := run(t, "{steps: [{try: [{script: {content: 'echo said; tail -f /dev/null &', timeout: 3s}}]}]}")[0]
	if result.Verdict != event.Passed || result.Output != "said\n" {
		t.Errorf("got %+v", result)
	}
}

func TestTestsRunTogetherEachInItsOwnNamespace(t *testing.T) {
	// Each waits for what only the other makes.
	meet := `{steps: [{try: [
  {create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: same}}}},
  {script: {content: 'kubectl -n default create configmap %s', timeout: 1m}},
  {assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}}}}]}]}`
	results := run(t, fmt.Sprintf(meet, "ping", "pong"), fmt.Sprintf(meet, "pong", "ping"))
	if results[0].Verdict != event.Passed || results[1].Verdict != event.Passed || results[0].Name == results[1].Name {
		t.Errorf("got %+v", results)
	}
}

func TestCleanUp(t *testing.T) {
	role := "{apply: {resource: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}}}}"
	held := "{create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}}}"
	results := run(t,
		"{steps: [{try: ["+fmt.Sprintf(role, "made")+", "+fmt.Sprintf(role, "view")+"]}]}",
		"{timeouts: {cleanup: 2s}, steps: [{try: ["+held+"]}]}")
	for name, stays := range map[string]bool{"made": false, "view": true} {
		_, err := clustertest.Shared(t).Client.Typed.RbacV1().ClusterRoles().Get(t.Context(), name, metav1.GetOptions{})
		if (err == nil) != stays {
			t.Errorf("the ClusterRole %s: %v", name, err)
		}
	}
	if failures := results[1].Failures; len(failures) != 1 || !strings.Contains(failures[0].Message, "example.com/hold") {
		t.Errorf("a finalizer that holds gave %+v", failures)
	}
}
