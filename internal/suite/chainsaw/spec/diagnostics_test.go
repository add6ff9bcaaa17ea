package spec_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

func TestWhatChainsawLoadsIsNotRefused(t *testing.T) {
	files := map[string]string{
		"a.yaml":        object,
		"repeated.yaml": object + "metadata: {name: b}\n",
		"items.yaml":    "apiVersion: v1\nitems: [{apiVersion: v1, kind: Pod}]\n",
		"bundle.yaml":   "apiVersion: v1\nkind: Bundle\nitems: [{apiVersion: v1, kind: Pod}]\n",
		"basket.yaml":   "apiVersion: example.com/v1\nkind: Basket\nitems: [apple]\n",
		"kuttl.yaml":    "apiVersion: kuttl.dev/v1beta1\nkind: TestAssert\n",
		"broken.yaml":   "a:\n\tb: 1\n",
	}
	for _, c := range []struct{ step, fault, warning string }{
		{step: "try: [{apply: {file: basket.yaml}, assert: }]"},
		{step: "try: [{wait: {apiVersion: v1, kind: Pod, timeout: 0s, for: {deletion: {}}}}]"},
		{step: "try: [{script: {content: make}}, {apply: {file: made.yaml}}]"},
		{step: "name: idle", warning: "the step has nothing to do"},
		{step: "try: , catch: [{events: {}}]", warning: `yaml:4:17: "try" is empty`},
		{step: "try: [{assert: {file: kuttl.yaml}}]", warning: "kuttl.yaml:1:1: this is KUTTL's TestAssert"},
		{step: "try: [{wait: {apiVersion: v1, kind: Pod, for: {jsonPath: {path: a, value: ''}}}}]", fault: `an empty "value"`},
		{step: "try: [{wait: {apiVersion: v1, kind: Pod, for: {condition: {name: a, value: ''}}}}]", fault: `an empty "value"`},
		{step: "try: [{script: {}}]", warning: `the script has no "content"`},
		{step: "try: [{apply: {file: repeated.yaml}}]", warning: `repeated.yaml:4:1: the key "metadata" is already set on line 3`},
		{step: "try: [{script: {content: make}}, {assert: {file: repeated.yaml}}]", warning: "repeated.yaml:4:1: "},
		{step: "try: [{assert: {file: items.yaml}}]", warning: `items.yaml:1:1: this has "items" but no "kind"`},
		{step: "try: [{assert: {file: bundle.yaml}}]", warning: `read as a list and not as a "Bundle"`},
		{step: "try: [{error: {resource: {kind: Pod}}}]", warning: "can never fail"},
		{step: "try: [{error: {resource: {apiVersion: v1, kind: Pod, (a ==): 1}}}]", warning: "the expression is not valid"},
		{step: "try: [{apply: {file: a.yaml, expect: [{match: {kind: Pod}, check: {(nope()): 1}}]}}]", warning: "no such function"},
		{step: "catch: [{events: {name: (nope())}}]", warning: "no such function"},
		{step: "timeouts: {delete: 0s}, try: [{apply: {file: a.yaml}}]", warning: "longer than 0s"},
		{step: "try: [{apply: {file: absent.yaml}}]", fault: "no file matches"},
		{step: "try: [{apply: {file: broken.yaml}}]", fault: "broken.yaml:2: a tab"},
		{step: "try: [{apply: {}}]", fault: `needs either "file" or "resource"`},
		{step: "try: [{assert: {resource: {kind: Pod}}}]", fault: `has no "apiVersion"`},
		{step: "try: [{command: {entrypoint: ''}}]", fault: `needs "entrypoint"`},
		{step: "try: [{script: {content: a, env: [{name: a, value: 1}]}}]", fault: "must be text"},
	} {
		files["chainsaw-test.yaml"] = header + "spec: {steps: [{" + c.step + "}]}\n"
		tests, _ := load(t, t.TempDir(), files)
		if len(tests) != 1 || len(tests[0].LoadErrors) > 0 {
			t.Errorf("%s is refused: %+v", c.step, tests)
			continue
		}
		if !says(tests[0].RunErrors, c.fault) || !says(tests[0].Warnings, c.warning) {
			t.Errorf("%s gives %+v\nwant the fault %q and the warning %q", c.step, tests[0].Diagnostics, c.fault, c.warning)
		}
	}
}

func says(errs []error, want string) bool {
	if want == "" {
		return len(errs) == 0
	}
	return len(errs) == 1 && strings.Contains(errs[0].Error(), want)
}

func TestFilesThatChainsawDoesNotOpenStopNothing(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "chainsaw-test.yml"), []byte(header+"spec: {steps: []}\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "chainsaw-test.json"), []byte("{}"), 0o600),
		os.Symlink("gone", filepath.Join(dir, "chainsaw-test.yaml")))
	if err != nil {
		t.Fatal(err)
	}
	var warnings []error
	tests, err := spec.Load(config.Suite{Chainsaw: dir}, spec.Defaults(), func(err error) { warnings = append(warnings, err) })
	said := fmt.Sprint(warnings)
	warned := strings.Contains(said, ".yaml: this link leads nowhere") && strings.Contains(said, ".json: this second")
	if err != nil || len(tests) != 1 || !warned {
		t.Errorf("got %d tests, %v and the warnings %s", len(tests), err, said)
	}
}
