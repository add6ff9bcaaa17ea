//go:build machine

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
)

var (
	// fence matches a block of code, and the file that the sentence before it may end with.
	fence  = regexp.MustCompile("(?ms)(?:`([^`\n]+)`:\n\n)?^```(\\w*)\n(.*?)^```$")
	prompt = regexp.MustCompile(`(?m)^\$ `)
	blanks = regexp.MustCompile(`[ \t]+`)
)

// reader follows the tutorial in a folder of its own.
type reader struct {
	*testing.T
	dir      string
	env      []string
	commands []string
}

// TestMachineTutorial does what each block of the tutorial says. That is also the
// proof that `init` and `test` pass on what the real Kubebuilder scaffolds.
func TestMachineTutorial(t *testing.T) {
	text, err := os.ReadFile("../../docs/getting-started/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	binary, home := clustertest.Binary(t), publicDir(t)
	r := &reader{T: t, dir: t.TempDir(), env: append(goVariables(t),
		"PATH="+strings.Join([]string{filepath.Dir(binary), home + "/bin", os.Getenv("PATH")}, ":"),
		"HOME="+home, "GOBIN="+home+"/bin", "CGO_ENABLED=0", "SEATRIAL_BUILDER=none")}
	t.Cleanup(func() {
		down := exec.Command(binary, "down", r.dir)
		down.Env = r.env
		_ = down.Run()
	})
	for _, block := range fence.FindAllStringSubmatch(string(text), -1) {
		switch file, language, body := block[1], block[2], block[3]; {
		case language == "console":
			for _, exchange := range prompt.Split(body, -1)[1:] {
				command, shown, _ := strings.Cut(exchange, "\n")
				r.run(command, shown)
			}
		case file == "":
			t.Fatalf("this block is neither a console nor a file's:\n%s", body)
		case language == "diff":
			r.edit(file, body)
		default:
			r.write(file, body)
		}
	}
	if !strings.Contains(strings.Join(r.commands, "\n"), "--programmatic-validation\nseatrial init\nseatrial test ") {
		t.Errorf("the tutorial no longer tests a fresh scaffold with webhooks; it ran %q", r.commands)
	}
	t.Run("the scaffold's make test-e2e", func(t *testing.T) { runScaffoldsOwnSuite(t, r) })
}

// run expects each line that is shown, in which … stands for anything. Only a command that shows FAIL may fail, and it must.
func (r *reader) run(command, shown string) {
	cwd := filepath.Join(r.TempDir(), "cwd")
	cmd := exec.Command("sh", "-c", `trap 'pwd >"$0"' EXIT; `+command, cwd)
	cmd.Dir, cmd.Env = r.dir, r.env
	output, _ := cmd.CombinedOutput()
	r.Logf("$ %s\n%s", command, output)
	r.dir, r.commands = strings.TrimSpace(r.read(cwd)), append(r.commands, command)
	if want := min(strings.Count(shown, "FAIL "), 1); cmd.ProcessState.ExitCode() != want {
		r.Fatalf("%v, want status %d", cmd.ProcessState, want)
	}
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(blanks.ReplaceAllString(line, " ")), "…", ".*")
		if !regexp.MustCompile("(?m)^" + pattern).Match(blanks.ReplaceAll(output, []byte(" "))) {
			r.Errorf("the output lacks %q", line)
		}
	}
}

func (r *reader) edit(file, diff string) {
	text := r.read(filepath.Join(r.dir, file))
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		var before, after string
		for line := range strings.Lines(hunk) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if n := strings.Count(text, before); n != 1 {
			r.Fatalf("%s has this %d times:\n%s", file, n, before)
		}
		text = strings.Replace(text, before, after, 1)
	}
	r.write(file, text)
}

func (r *reader) read(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		r.Fatal(err)
	}
	return string(data)
}

func (r *reader) write(file, text string) {
	path := filepath.Join(r.dir, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}
