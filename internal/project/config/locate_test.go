package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/project/config"
)

const projectsWithTests = `
-- p/seatrial.yaml --
apiVersion: seatrial/v1
tests: [{chainsaw: tests/e2e}, {chainsaw: linked}, {chainsaw: inner/outer-tests}, {run: "true"}]
-- p/tests/e2e/a/chainsaw-test.yaml --
-- p/tests/e2e-old/chainsaw-test.yaml --
-- p/tests/e2e/own/seatrial.yml --
-- p/inner/seatrial.yaml --
apiVersion: seatrial/v1
tests: [{chainsaw: tests}]
-- p/inner/tests/chainsaw-test.yaml --
-- p/inner/outer-tests/chainsaw-test.yaml --
-- default/seatrial.yaml --
apiVersion: seatrial/v1
-- default/any/chainsaw-test.yaml --
-- default/typo/seatrail.yaml --
-- elsewhere/b/chainsaw-test.yaml --
`

func TestLocate(t *testing.T) {
	root := config.RealPath(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(projectsWithTests)), root); err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	for link, target := range map[string]string{"p/linked": "../elsewhere", "shortcut": "p/tests/e2e/a"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	outline := func(dir string) config.Outline { return config.ReadOutline(dir, config.Options{}) }
	inP := func(tests string) config.Location {
		return config.Location{Project: "p", File: "p/seatrial.yaml", Tests: tests}
	}
	for path, want := range map[string]config.Location{
		"p":                                inP(""),
		"p/tests":                          inP("p/tests"),
		"p/tests/e2e":                      inP("p/tests/e2e"),
		"p/tests/e2e/a/":                   inP("p/tests/e2e/a"),
		"p/tests/e2e/a/chainsaw-test.yaml": inP("p/tests/e2e/a/chainsaw-test.yaml"),
		"shortcut":                         inP("p/tests/e2e/a"),
		"p/linked/b":                       inP("elsewhere/b"),
		"p/inner/outer-tests":              inP("p/inner/outer-tests"),
		"p/inner/tests":                    {Project: "p/inner", File: "p/inner/seatrial.yaml", Tests: "p/inner/tests"},
		"p/tests/e2e/own":                  {Project: "p/tests/e2e/own", File: "p/tests/e2e/own/seatrial.yml"},
		"p/tests/e2e-old":                  {Project: "p/tests/e2e-old", Unused: "p/seatrial.yaml"},
		"default/any":                      {Project: "default", File: "default/seatrial.yaml", Tests: "default/any"},
		"elsewhere/b":                      {Project: "elsewhere/b"},
		"elsewhere/b/chainsaw-test.yaml":   {Project: "elsewhere/b", Tests: "elsewhere/b/chainsaw-test.yaml"},
	} {
		for _, field := range []*string{&want.Project, &want.File, &want.Tests, &want.Unused} {
			if *field != "" {
				*field = filepath.Join(root, *field)
			}
		}
		if path == "p/tests" {
			want.Omitted = []string{filepath.Join(root, "p/tests/e2e-old/chainsaw-test.yaml")}
		}
		if got, err := config.Locate(path, outline); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v, want %+v", path, got, err, want)
		}
	}
	for path, want := range map[string]string{
		"p/tests/e2e/b":   "the folder does not exist",
		"p/seatrial.yaml": `this is a file; name its folder, "p"`,
		"default/typo":    "rename it to seatrial.yaml",
	} {
		if _, err := config.Locate(path, outline); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
