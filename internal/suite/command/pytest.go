package command

import (
	"bufio"
	"bytes"
	"os"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/internal/api/event"
)

// pytestPipe receives pytest's reports. It is a named pipe, since a command may
// run pytest more than once, and each run would overwrite a file.
type pytestPipe struct {
	path string
	// file keeps the pipe open between runs.
	file     *os.File
	received chan []byte
}

// openPytestPipe returns nil where there can be no such pipe.
func openPytestPipe(path string) *pytestPipe {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	p := &pytestPipe{path: path, file: file, received: make(chan []byte, 1)}
	go func() {
		text, _ := bufio.NewReader(file).ReadBytes(endOfReports)
		p.received <- text
	}()
	return p
}

// endOfReports is a byte that XML cannot hold.
const endOfReports = 0

// option goes first in PYTEST_ADDOPTS, so that the user's own wins.
func (p *pytestPipe) option() string {
	return "--junitxml='" + strings.ReplaceAll(p.path, "'", `'\''`) + "'"
}

// cases closes the pipe and parses what it received. It leaves out reports that are
// garbled, as when two runs write at the same time; the command's exit status still counts.
func (p *pytestPipe) cases(dir string) []event.Result {
	_, _ = p.file.Write([]byte{endOfReports})
	text := <-p.received
	_ = os.Remove(p.path)
	_ = p.file.Close()
	var cases []event.Result
	for report := range bytes.SplitAfterSeq(text, []byte("</testsuites>")) {
		found, _ := parseJUnit(report, dir)
		cases = append(cases, found...)
	}
	return cases
}
