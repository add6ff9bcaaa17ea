package command

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

func describe(results []event.Result) string {
	var parts []string
	for _, r := range results {
		part := r.Name + " " + string(r.Verdict)
		for _, failure := range r.Failures {
			part += ": " + strings.Join(strings.Fields(failure.Message), " ")
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func TestVerdictsOfCommandsAndTheirCases(t *testing.T) {
	const (
		good = `echo '<testsuite><testcase name="a"/></testsuite>' `
		bad  = `echo '<testsuites><testsuite><testsuite><testcase name="a"><failure>why</failure></testcase>` +
			`</testsuite></testsuite></testsuites>' `
	)
	goTest := func(events ...string) string {
		return `printf '{"Package":"p",%s}\n' '` + strings.Join(events, "' '") + "'"
	}
	for _, c := range []struct{ run, junit, want string }{
		{`echo '{"Action": "none"}'`, "", "^s passed$"},
		{good + `>"$SEATRIAL_JUNIT"`, "", "^a passed$"},
		{good + `>named.xml; exit 3`, "", "^a passed; s failed: the command failed: exit status 3$"},
		{bad + `>"with space.xml"`, "", "^a failed: why$"},
		{bad + `>"r$((1+1)).out"; exit 1`, "r*.out", "^a failed: why$"},
		{`echo '<project/>' >pom.xml; cat old.xml`, "", "^s passed$"},
		{`true`, "old.xml", "^s failed: the command wrote no report at .*old.xml"},
		{`echo '<testsuite>' >cut.xml`, "cut.xml", "^s failed: .*cut.xml is not a JUnit report: .*line 2"},
		{
			goTest(`"Action":"run","Test":"T"`, `"Action":"output","Test":"T","Output":"panic: x\n"`, `"Action":"fail"`),
			"", "^T failed: the test did not finish panic: x$",
		},
		{
			goTest(`"Action":"build-output","ImportPath":"q","Output":"undefined: y\n"`, `"Action":"fail","FailedBuild":"q"`),
			"", "^p failed: undefined: y$",
		},
		{
			goTest(`"Action":"run","Test":"T"`, `"Action":"pass","Test":"T"`,
				`"Action":"run","Test":"T"`, `"Action":"fail","Test":"T"`, `"Action":"fail"`),
			"", "^T passed; T failed",
		},
		{goTest(`"Action":"run","Test":"T"`, `"Action":"fail","Test":"T/sub"`, `"Action":"fail","Test":"T"`), "", "^T/sub failed[^;]*$"},
		{goTest(`"Action":"run","Test":"B"`, `"Action":"pass"`), "", "^B passed$"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "old.xml"), []byte(`<testsuite><testcase name="old"/></testsuite>`), 0o600); err != nil {
			t.Fatal(err)
		}
		settings := config.Suite{Name: "s", Run: c.run}
		if c.junit != "" {
			settings.JUnit = []config.Path{{Name: filepath.Join(dir, c.junit)}}
		}
		target := suite.Target{Env: os.Environ(), Scratch: t.TempDir()}
		results := New(settings, dir).runOnce(t.Context(), target, event.Result{Name: "s"}, 0, event.Discard)
		if got := describe(results); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s\ngives %s\nwant  %s", c.run, got, c.want)
		}
	}
}

func TestJUnitInOtherEncodings(t *testing.T) {
	const report = `<?xml version="1.0" encoding="UTF-16"?><testsuite><testcase name="a"/></testsuite>`
	utf16 := "\xff\xfe" + strings.Join(strings.Split(report, ""), "\x00") + "\x00"
	for text, want := range map[string]string{
		utf16: "a passed",
		"\ufeff<testsuite>\r\n<testcase name='é'><skipped/></testcase></testsuite>":                 "é skipped",
		"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='\xe9'/></testsuite>": "é passed",
	} {
		if results, err := parseJUnit(strings.NewReader(text), "."); err != nil || describe(results) != want {
			t.Errorf("%q gives %s, %v", text, describe(results), err)
		}
	}
}

func FuzzReports(f *testing.F) {
	f.Add(`<testsuites><testsuite name="s"><testcase name="a" time="1,5" line="-1">` +
		`<failure message="m">t.py:3: E</failure><skipped/></testcase></testsuite></testsuites>`)
	f.Add(`{"Action":"run","Package":"p","Test":"T"}` + "\n" +
		`{"Action":"output","Package":"p","Test":"T","Output":" a.go:1: x"}` + "\n" + `{"Action":"fail","Package":"p"}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		results, _ := parseJUnit(strings.NewReader(text), dir)
		reader := goTestReader{dir: dir}
		for line := range strings.Lines(text) {
			reader.read(line)
		}
		for _, result := range append(results, reader.results(false)...) {
			if result.Verdict == "" || (result.Verdict == event.Failed) != (len(result.Failures) > 0) {
				t.Fatalf("got %+v", result)
			}
		}
	})
}
