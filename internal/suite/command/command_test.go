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
		rerun = `printf '%s\n' 'DONE 1 tests, 1 failure in 1.1s' '=== FAIL: p TestA (0.00s)' `
	)
	goTest := func(events ...string) string {
		return `printf '{"Package":"p",%s}\n' '` + strings.Join(events, "' '") + "'"
	}
	flaky := goTest(`"Action":"fail","Test":"T"`, `"Action":"pass","Test":"T"`)
	for _, c := range []struct{ run, junit, want string }{
		{`echo '{"Action": "none"}'`, "", "^s passed$"},
		{good + `>"$SEATRIAL_JUNIT"`, "", "^a passed$"},
		{good + `>named.xml; exit 3`, "", "^a passed; s failed: the command failed: exit status 3$"},
		{bad + `>"with space.xml"`, "", "^a failed: why$"},
		{bad + `>"r$((1+1)).out"; exit 1`, "r*.out", "^a failed: why$"},
		{`echo '<project/>' >pom.xml; cat old.xml`, "", "^s passed$"},
		{`true`, "old.xml", "^s failed: the command wrote no report at .*old.xml"},
		{`echo '<testsuite>' >cut.xml`, "cut.xml", "^s failed: .*cut.xml is not a JUnit report: .*line 2"},
		{`echo '<testsuite tests="0"/>' >r.out`, "r.out", "^s failed: the report .*r.out has no test case"},
		{`echo '<testsuites/>' >"$SEATRIAL_JUNIT"`, "", "^s failed: the report .* has no test case"},
		{`echo '<testsuites/>' >named.xml`, "", "^s failed: the report .*named.xml has no test case"},
		{`echo '<testsuite/>' >1.out;` + good + `>2.out`, "*.out", "^a passed$"},
		{`echo '<testsuite><testcase' >named.xml`, "", "^s failed: .*named.xml is not a JUnit report"},
		{good + `>r.xml;` + bad + `>>r.xml`, "r.xml", "^a passed; a failed: why$"},
		{good + `>r.xml; echo '<testsuite>' >>r.xml`, "r.xml", "^a passed; s failed: .*r.xml is not a JUnit report"},
		{
			goTest(`"Action":"pass","Test":"a"`) + `; echo '<testsuite name="p"><testcase name="a"><error/></testcase></testsuite>' >r.xml`,
			"", "^a passed; a failed",
		},
		{good + `>r.xml; printf 'FAIL\tp [build failed]\n'`, "", "^p failed: .*; a passed$"},
		{`echo FAIL; echo 'expected: --- FAIL'; echo '1 failed'`, "", "^s passed$"},
		{`echo 'FAIL! -- 1 Passed | 1 Failed | 0 Pending | 0 Skipped'`, "", "^s failed: FAIL! -- 1 Passed"},
		{`echo 'DONE 5 tests, 3 failures in 0.783s'`, "", "^s failed: .* printed a failure: DONE 5 tests"},
		{rerun + `'DONE 2 runs, 2 tests, 1 failure in 2.2s'`, "", "^s passed$"},
		{rerun + `'=== FAIL: p TestA (re-run 1) (0.00s)' 'DONE 2 runs, 2 tests, 2 failures in 2.2s'`, "", "^s failed: .*DONE 2 runs"},
		{flaky + ` || true`, "", "^T failed.*; T passed$"},
		{flaky + `; echo 'DONE 2 runs, 2 tests, 1 failure in 2s'`, "", "^T passed$"},
		{
			`printf '%s\n' 'Running Suite: v1' '' '  no' '  luck' '' '  /a.go:4' '[Fail] w [It] b ' '/a.go:4' ` +
				`'--- FAIL: TestV (0.00s)' FAIL`,
			"", "^w b failed: no luck$",
		},
		{`echo 'Test Suite Failed'`, "", "^s failed"},
		{`echo '1 failed, 2 passed in 0.12s'`, "", "^s failed: .* printed a failure: 1 failed, 2 passed"},
		{`echo '== 1 xfailed, 2 passed, 1 rerun in 0.12s =='`, "", "^s passed$"},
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
		results := New(settings, dir).runOnce(t.Context(), target, nil, event.Result{Suite: "s", Name: "s"}, 0, event.Discard)
		if got := describe(results); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s\ngives %s\nwant  %s", c.run, got, c.want)
		}
	}
}

func TestFailuresInJUnitAreNotLost(t *testing.T) {
	const (
		declaration = `<?xml version="1.1" encoding="UTF-8"?>`
		passed      = `<testcase name="a"/>`
		failed      = `<testcase name="b"><failure>why</failure></testcase>`
	)
	inSuite := func(text string) string { return `<testsuite name="s">` + text + `</testsuite>` }
	for text, want := range map[string]string{
		declaration + inSuite(passed) + "\n" + declaration + inSuite(failed):                       "a passed; b failed: why",
		`<testsuites><testsuites>` + inSuite(failed) + `</testsuites></testsuites>`:                "b failed: why",
		inSuite(passed + `<error message="no cluster"/>`):                                          "a passed; s failed: no cluster",
		`<testsuites><failure>why</failure></testsuites>`:                                          "the report failed: why",
		`<testsuites failures="1"><testsuite failures="1">` + failed + `</testsuite></testsuites>`: "b failed: why",
		`<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>`:        "a passed",

		`<testsuites errors="2"><testsuite name="s" errors="2">` + passed + `</testsuite></testsuites>`: "a passed; s failed: " +
			"the report counts failures and errors (2) that none of its cases has",

		inSuite(`<testsuite name="one">` + passed + `</testsuite><testsuite name="two">` + failed + `</testsuite>`): "one/a passed; " +
			"two/b failed: why",

		inSuite(strings.Replace(failed, "why", "\x1b[31mwhy\x1b[0m &#27;[1mnot&#x1B;[0m", 1)): "b failed: why not",
		inSuite(strings.Replace(failed, "why", "a\x00b\xffc&#0;d&#xD800;&#60;", 1)):           "b failed: a\ufffdb\ufffdc\ufffdd\ufffd<",
	} {
		if results, err := parseJUnit([]byte(text), "."); err != nil || describe(results) != want {
			t.Errorf("%q\ngives %s, %v\nwant  %s", text, describe(results), err, want)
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
		if results, err := parseJUnit([]byte(text), "."); err != nil || describe(results) != want {
			t.Errorf("%q gives %s, %v", text, describe(results), err)
		}
	}
}

func FuzzReports(f *testing.F) {
	f.Add(`<testsuites><testsuite name="s"><testcase name="a" time="1,5" line="-1">` +
		`<failure message="m">t.py:3: E</failure><skipped/></testcase></testsuite></testsuites>`)
	f.Add(`{"Action":"run","Package":"p","Test":"T"}` + "\n" +
		`{"Action":"output","Package":"p","Test":"T","Output":" a.go:1: x"}` + "\n" + `{"Action":"fail","Package":"p"}`)
	f.Add("Running Suite: s\n  [FAIL] a [It] b\n  a.go:1\n--- FAIL: T (0.00s)\n    --- FAIL: T/a (0.00s)\nFAIL\nFAIL\tp\t0.1s")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		results, _ := parseJUnit([]byte(text), dir)
		reader := newOutputReader(places{dir: dir})
		for line := range strings.SplitSeq(text, "\n") {
			reader.read(line)
		}
		for _, result := range mergeCases(reader.finish(false), &specList{}, results, places{dir: dir}, false) {
			if result.Verdict == "" || (result.Verdict == event.Failed) != (len(result.Failures) > 0) {
				t.Fatalf("got %+v", result)
			}
		}
	})
}
