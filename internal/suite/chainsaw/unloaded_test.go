package chainsaw

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

const (
	manifest   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"
	kuttlSuite = "apiVersion: kuttl.dev/v1beta1\nkind: TestSuite\ntestDirs: [./tests/]\n"
)

var soundTest = testDocument("{name: sound}", "{steps: [{try: [{script: {content: exit}}]}]}")

type files = map[string]string

// folderCase is a project, and what is said of its first suite. A file whose text is "-> PATH" is a link.
type folderCase struct {
	name  string
	files files
	// suites are the folders of the project's suites, by default ".".
	suites []string
	// refusal and warning are how the error and the only warning start.
	refusal, warning string
}

func (c folderCase) check(t *testing.T) {
	t.Chdir(writeFiles(t, c.files))
	for name, text := range c.files {
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			_ = os.Remove(name)
			if err := os.Symlink(target, name); err != nil {
				t.Fatal(err)
			}
		}
	}
	root, _ := os.Getwd()
	project := &config.Config{Dir: root}
	if c.suites == nil {
		c.suites = []string{"."}
	}
	for _, folder := range c.suites {
		project.Tests = append(project.Tests, config.Suite{Chainsaw: filepath.Join(root, folder)})
	}
	loaded, err := Format{}.Load(project, project.Tests[0])
	if (err == nil) != (c.refusal == "") || err != nil && !strings.HasPrefix(err.Error(), c.refusal) {
		t.Fatalf("got the error %v\nwant %q", err, c.refusal)
	}
	if err != nil {
		return
	}
	var warnings []string
	err = Review([]suite.Suite{loaded}, func(e event.Event) {
		warning := e.(event.Warning)
		warnings = append(warnings, fmt.Sprintf("%s:%d: %s", warning.File, warning.Line, warning.Text))
	}, true)
	if err != nil || len(warnings) != min(len(c.warning), 1) || len(warnings) > 0 && !strings.HasPrefix(warnings[0], c.warning) {
		t.Errorf("got %v and the warnings %q\nwant %q", err, warnings, c.warning)
	}
}

func TestEachFormOfKUTTLTestIsRefused(t *testing.T) {
	for file, c := range map[string]struct{ text, reason string }{
		"00-assert-cm.yaml":      {manifest, "1: this is a KUTTL assertion, which Chainsaw would apply"},
		"01-errors-cm.yml":       {manifest, "1: this is a KUTTL assertion, which Chainsaw would apply"},
		"01-Assert.yaml":         {manifest, "1: this is a KUTTL assertion, which Chainsaw would apply"},
		"01-assert":              {manifest, "1: this is a KUTTL assertion, which Chainsaw skips"},
		"01-a.gotmpl.yaml":       {manifest, "1: this is a KUTTL template"},
		"01-check/assert.yaml":   {manifest, "1: this is in the folder of a KUTTL step"},
		"01-check/errors-a.yaml": {manifest, "1: this is in the folder of a KUTTL step"},
		"01-run/a.yaml":          {"{apiVersion: kuttl.dev/v1beta1, kind: TestStep}", "1: this is in the folder of a KUTTL step"},
		"01-run.yaml":            {"{apiVersion: kudo.dev/v1beta1, kind: TestStep}", "1:1: this is KUTTL's TestStep"},
		"01-assert.yaml":         {manifest + "---\napiVersion: kuttl.dev/v1beta1\nkind: TestAssert", "3:1: this is KUTTL's TestAssert"},
	} {
		beside := files{"old/00-install.yaml": manifest, "old/" + file: c.text, "new/chainsaw-test.yaml": soundTest}
		t.Run(file, folderCase{files: beside, refusal: "old/" + file + ":" + c.reason}.check)
	}
}

func TestKUTTLSuitesAndLookalikes(t *testing.T) {
	with := func(name, text string) files {
		return files{"tests/a/00-install.yaml": manifest, "tests/a/00-assert.yaml": manifest, name: text}
	}
	const commands = "commands: [{script: exit 1}]"
	for _, c := range []folderCase{
		{
			name: "commands", files: with("kuttl-test.yaml", kuttlSuite+commands),
			refusal: `kuttl-test.yaml:4:1: this KUTTL suite has "commands", which Chainsaw skips` + "\n1 of 1 tests are written for KUTTL",
		},
		{name: "a suite of another name", files: with("ci/e2e.yaml", kuttlSuite+commands), refusal: "ci/e2e.yaml:4:1: this KUTTL suite"},
		{
			name: "commands above the folder", files: with("kuttl-test.yaml", kuttlSuite+commands), suites: []string{"tests"},
			warning: `kuttl-test.yaml:4: this KUTTL suite has "commands"`,
		},
		{
			name: "CRDs", warning: `kuttl-test.yaml:4: this KUTTL suite has "crdDir"`,
			files: with("kuttl-test.yaml", kuttlSuite+"crdDir: crds"),
		},
		{name: "a suite that sets nothing up", files: with("kuttl-test.yaml", kuttlSuite+"commands: []")},
		{name: "a suite of other tests", files: with("kuttl-test.yaml", strings.Replace(kuttlSuite, "tests", "old", 1)+commands)},
		{name: "an object of KUDO", files: with("tests/a/01-a.yaml", "{apiVersion: kudo.dev/v1beta1, kind: Instance}")},
		{name: "a comment", files: with("tests/a/01-a.yaml", "# apiVersion: kuttl.dev/v1beta1\n"+manifest)},
		{
			name:  "a converted test",
			files: files{"chainsaw-test.yaml": soundTest, "01-assert-a.yaml": manifest, "a/02-b/assert.yaml": manifest},
		},
		{name: "numbered folders of tests", files: files{"01-a/chainsaw-test.yaml": soundTest, "01-a/assert.yaml": manifest}},
		{
			name: "another test's numbered files", warning: "a/01-assert-a.yaml:1: this is a KUTTL assertion",
			files: files{
				"chainsaw-test.yaml": testDocument("{name: b}", "{steps: [{try: [{assert: {file: a/01-assert-a.yaml}}]}]}"),
				"a/01-assert-a.yaml": manifest,
			},
		},
		{
			name: "only folders for steps", warning: "b/01-a/assert.yaml:1: this is in the folder",
			files: with("b/01-a/assert.yaml", manifest),
		},
		{
			name: "an assertion's name", warning: "tests/a/01-pod-assert.yaml:1: this file is",
			files: with("tests/a/01-pod-assert.yaml", manifest),
		},
		{
			name: "numbers of two lengths", files: files{"2-a.yaml": manifest, "10-errors.yaml": manifest},
			warning: "2-a.yaml:1: step 2 runs after step 10",
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestTestsThatDoNotRunGetAWarning(t *testing.T) {
	with := func(pairs ...string) files {
		all := files{"tests/a/chainsaw-test.yaml": soundTest}
		for i := 0; i < len(pairs); i += 2 {
			all[pairs[i]] = pairs[i+1]
		}
		return all
	}
	const misnamed = ": this test does not run, since its file is not named chainsaw-test.yaml"
	const otherName = "{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Configuration, spec: {testFile: slow}}"
	linked := with("tests/link", "-> ../shared", "shared/b/chainsaw-test.yaml", soundTest)
	cases := []folderCase{
		{
			name: "no steps", warning: "chainsaw-test.yaml:5: the test",
			files: files{"chainsaw-test.yaml": testDocument("{name: a}", "{steps: []}")},
		},
		{name: "broken too", files: with("chainsaw_test.yaml", soundTest+"\t"+"a: ["), warning: "chainsaw_test.yaml:1" + misnamed},
		{name: "a link", files: linked, suites: []string{"tests"}, warning: "tests/link/b/chainsaw-test.yaml:1: this test does not run"},
		{
			name: "a link to numbered files", files: with("tests/link", "-> ../b", "b/01-assert.yaml", manifest), suites: []string{"tests"},
			warning: "tests/link/01-assert.yaml:1: this test does not run, since tests/link is a link",
		},
		{name: "a link to another suite", files: linked, suites: []string{"tests", "shared"}},
		{name: "a link within the suite", files: linked},
		{name: "a link upwards", files: with("tests/up", "-> .."), suites: []string{"tests"}},
		{
			name: "a link to a test's files", suites: []string{"tests"},
			files: with("tests/a/link", "-> ../../b", "b/01-assert.yaml", manifest),
		},
		{name: "a file that is linked to", files: with("base.yaml", soundTest, "b/chainsaw-test.yaml", "-> ../base.yaml")},
		{name: "a file that is a suite", files: with("slow.yaml", soundTest), suites: []string{".", "slow.yaml"}},
		{name: "another suite's name", files: with("b/slow.yaml", soundTest, "b/.chainsaw.yaml", otherName), suites: []string{".", "b"}},
		{name: "another name was chosen", files: with("b/slow.yaml", soundTest, ".chainsaw.yaml", otherName)},
		{name: "copies", files: with("chainsaw-test.yaml~", soundTest, "chainsaw-test.yaml.disabled", soundTest)},
		{
			name:  "another Test",
			files: with("test.yaml", "# chainsaw.kyverno.io/v1alpha1\n{apiVersion: cli.kyverno.io/v1alpha1, kind: Test}"),
		},
		{
			name: "nothing else", files: files{"chainsaw_test.yaml": soundTest},
			refusal: "no tests found in .; a test is a file named chainsaw-test.yaml, at any depth\nchainsaw_test.yaml:2:1" + misnamed,
		},
	}
	for _, name := range []string{"chainsaw_test.yaml", "Chainsaw-Test.YAML", "chainsaw-test.yalm", "chainsaw-test", "tests/a/b.yml"} {
		cases = append(cases, folderCase{name: name, files: with(name, soundTest), warning: name + ":2" + misnamed})
	}
	for _, c := range cases {
		t.Run(c.name, c.check)
	}
}
