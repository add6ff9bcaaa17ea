package embedded

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
)

// With DEAF_IN set, the test's binary listens there and never answers.
func TestMain(m *testing.M) {
	if dir := os.Getenv("DEAF_IN"); dir != "" {
		listener, err := control.Listen(dir, control.Socket)
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = listener.Close()
		return
	}
	m.Run()
}

func TestASupervisorThatNeverAnswersIsKilled(t *testing.T) {
	dir := t.TempDir()
	deaf := exec.Command(os.Args[0])
	deaf.Env = []string{"DEAF_IN=" + dir}
	input, _ := deaf.StdinPipe()
	output, _ := deaf.StdoutPipe()
	if err := deaf.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(output).ReadString('\n')
	if err := (&Cluster{dir: dir}).deleteWithin(50 * time.Millisecond); err != nil {
		t.Error(err)
	}
	_ = input.Close()
	if err := deaf.Wait(); fmt.Sprint(err) != "signal: killed" {
		t.Errorf("it ended with %v", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("its folder is left")
	}
}

func TestWaitOutlastsASupervisorThatHangsUpBeforeItStopsListening(t *testing.T) {
	c := &Cluster{dir: t.TempDir()}
	listener, err := control.Listen(c.dir, control.Socket)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer func() { _ = listener.Close() }()
		for range 3 {
			if conn, err := listener.Accept(); err == nil {
				_ = conn.Close()
			}
		}
	}()
	c.Wait(t.Context())
	if c.Running() {
		t.Error("the cluster still runs after Wait")
	}
}
