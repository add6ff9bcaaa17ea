//go:build machine

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
)

var (
	// fence matches a block of code, and the file that the sentence before it may end with.
	fence          = regexp.MustCompile("(?ms)(?:`([^`\n]+)`:\n\n)?^```(\\w*)\n(.*?)^```$")
	prompt         = regexp.MustCompile(`(?m)^\$ `)
	debuggerPrompt = regexp.MustCompile(`(?m)^\(dlv\) (.*\n)`)
	blanks         = regexp.MustCompile(`[ \t]+`)
)

// reader follows the tutorial in a folder of its own.
type reader struct {
	*testing.T
	dir      string
	env      []string
	commands []string
	// job is the command in the background.
	job *invocation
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
		if r.job != nil {
			r.endJob("")
		}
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
	if job, isJob := strings.CutSuffix(command, " &"); isJob {
		r.startJob(job, shown)
		return
	}
	if command == "kill %1" {
		r.endJob(shown)
		return
	}
	cwd := filepath.Join(r.TempDir(), "cwd")
	cmd := exec.Command("sh", "-c", `trap 'pwd >"$0"' EXIT; `+command, cwd)
	cmd.Dir, cmd.Env = r.dir, r.env
	var typed strings.Builder
	for _, line := range debuggerPrompt.FindAllStringSubmatch(shown, -1) {
		typed.WriteString(line[1])
	}
	cmd.Stdin, shown = strings.NewReader(typed.String()), debuggerPrompt.ReplaceAllString(shown, "")
	output, _ := cmd.CombinedOutput()
	r.Logf("$ %s\n%s", command, output)
	r.dir, r.commands = strings.TrimSpace(r.read(cwd)), append(r.commands, command)
	if want := min(strings.Count(shown, "FAIL "), 1); cmd.ProcessState.ExitCode() != want {
		r.Fatalf("%v, want status %d", cmd.ProcessState, want)
	}
	r.wantLines(string(output), shown)
}

func (r *reader) wantLines(output, shown string) {
	for line := range strings.Lines(shown) {
		if !hasLine(output, line) {
			r.Errorf("the output lacks %q", line)
		}
	}
}

func hasLine(output, shown string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(blanks.ReplaceAllString(shown, " ")), "…", ".*")
	return regexp.MustCompile("(?m)^" + pattern).MatchString(blanks.ReplaceAllString(output, " "))
}

// startJob returns once the command has printed the line that is shown.
func (r *reader) startJob(command, shown string) {
	cmd := exec.Command("sh", "-c", "exec "+command)
	cmd.Dir, cmd.Env = r.dir, r.env
	r.job = invoke(r.T, cmd)
	for line := range r.job.lines {
		if hasLine(line+"\n", shown) {
			return
		}
	}
	r.Fatalf("%s ended before it said %q", command, shown)
}

func (r *reader) endJob(shown string) {
	_ = r.job.Process.Signal(syscall.SIGTERM)
	output, status := r.job.finish()
	if r.job = nil; status != 130 {
		r.Errorf("the status is %d, want 130", status)
	}
	r.wantLines(output, shown)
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
