//go:build machine

package e2e

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// browser is one tab of headless Chromium, driven through its DevTools pipe.
type browser struct {
	t        testing.TB
	requests io.Writer
	answers  *bufio.Reader
	session  string
	sent     int
}

func openBrowser(t testing.TB) *browser {
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
		"--no-first-run", "--hide-scrollbars",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirInput, requests, inputErr := os.Pipe()
	answers, theirOutput, outputErr := os.Pipe()
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	if err := errors.Join(inputErr, outputErr, cmd.Start(), theirInput.Close(), theirOutput.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = requests.Close()
		// Its helpers hold the pipe too, and must be done with their folder.
		_, _ = io.Copy(io.Discard, answers)
		_ = cmd.Wait()
	})
	b := &browser{t: t, requests: requests, answers: bufio.NewReader(answers)}
	tab := b.call("Target.createTarget", map[string]any{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", map[string]any{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	b.call("Page.enable", map[string]any{})
	b.resize(1180, 900)
	return b
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", map[string]any{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

type devToolsMessage struct {
	ID      int            `json:"id"`
	Session string         `json:"sessionId,omitempty"`
	Method  string         `json:"method"`
	Params  map[string]any `json:"params"`
	Result  map[string]any `json:"result,omitempty"`
	Error   any            `json:"error,omitempty"`
}

func (b *browser) send(method string, params map[string]any) {
	b.sent++
	must(b.requests.Write(append(must(json.Marshal(devToolsMessage{ID: b.sent, Session: b.session, Method: method, Params: params})), 0)))
}

func (b *browser) await(wanted func(devToolsMessage) bool) map[string]any {
	for {
		var message devToolsMessage
		text, err := b.answers.ReadBytes(0)
		if err != nil {
			b.t.Fatalf("Chromium: %v %s", err, text)
		}
		err = json.Unmarshal(text[:len(text)-1], &message)
		if err != nil || message.Error != nil || message.Result["exceptionDetails"] != nil {
			b.t.Fatalf("Chromium: %v %s", err, text)
		}
		if wanted(message) {
			return message.Result
		}
	}
}

func (b *browser) call(method string, params map[string]any) map[string]any {
	b.send(method, params)
	return b.await(func(message devToolsMessage) bool { return message.ID == b.sent })
}

func (b *browser) load(file string) {
	b.send("Page.navigate", map[string]any{"url": "file://" + file})
	b.await(func(message devToolsMessage) bool { return message.Method == "Page.frameNavigated" })
	b.evaluate(`document.readyState === "complete" || new Promise((done) => addEventListener("load", () => done(true)))`)
}

func (b *browser) evaluate(script string) string {
	result := b.call("Runtime.evaluate", map[string]any{"expression": script, "returnByValue": true, "awaitPromise": true})
	return fmt.Sprint(result["result"].(map[string]any)["value"])
}

// expect evaluates a script, and compares its value as text.
func (b *browser) expect(script, want string) {
	b.t.Helper()
	if got := b.evaluate(script); got != want {
		b.t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
	}
}

// unfold opens each details element that matches the selector, and waits for its content.
func (b *browser) unfold(selector string) {
	b.evaluate(fmt.Sprintf(`Promise.all([...document.querySelectorAll(%q)].filter((d) => !d.open)`+
		`.map((d) => new Promise((done) => { d.addEventListener("toggle", () => done()); d.open = true })))`, selector))
}

// The keys that tests press.
var (
	tabKey   = map[string]any{"type": "keyDown", "key": "Tab", "windowsVirtualKeyCode": 9}
	enterKey = map[string]any{"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"}
)

// press lets the page draw after each key.
func (b *browser) press(keys ...map[string]any) {
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", key)
		b.evaluate(`new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))`)
	}
}

// look shows the page in a colour scheme, and saves a picture in $SEATRIAL_TEST_SCREENSHOTS if that is set.
func (b *browser) look(scheme string) {
	feature := map[string]string{"name": "prefers-color-scheme", "value": scheme}
	b.call("Emulation.setEmulatedMedia", map[string]any{"features": []any{feature}})
	picture := must(base64.StdEncoding.DecodeString(b.call("Page.captureScreenshot", map[string]any{})["data"].(string)))
	dir := cmp.Or(os.Getenv("SEATRIAL_TEST_SCREENSHOTS"), b.t.TempDir())
	if err := os.WriteFile(filepath.Join(dir, b.t.Name()+"-"+scheme+".png"), picture, 0o600); err != nil {
		b.t.Error(err)
	}
}
