package cri

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestLogRecords(t *testing.T) {
	const prefix = "2020-01-02T03:04:05.000000006Z stderr "
	now := time.Date(2020, 1, 2, 4, 4, 5, 6, time.FixedZone("", 3600))
	long := strings.Repeat("x", maxRecordSize)
	stream := logStream{name: "stderr"}
	for i, step := range []struct {
		data string
		last bool
		want string
	}{
		{data: "one\n\ntw", want: prefix + "F one\n" + prefix + "F \n"},
		{data: "o"},
		{data: "\n", want: prefix + "F two\n"},
		{data: long + "y\nz", want: prefix + "P " + long + "\n" + prefix + "F y\n"},
		{last: true, want: prefix + "P z\n"},
	} {
		if got := string(stream.records(now, []byte(step.data), step.last)); got != step.want {
			t.Errorf("step %d: got %.200q, want %.200q", i, got, step.want)
		}
	}
}

func TestOutputCanBeRebuiltFromItsRecords(t *testing.T) {
	chunk := rapid.SampledFrom([]string{"", "\n", "a b", "c\nd", "\xff\r\n", strings.Repeat("x", maxRecordSize-1)})
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOfN(chunk, 1, 8).Draw(t, "chunks")
		stream := logStream{name: "stdout"}
		var records, rebuilt string
		for i, data := range chunks {
			records += string(stream.records(time.Time{}, []byte(data), i == len(chunks)-1))
		}
		for record := range strings.Lines(records) {
			fields := strings.SplitN(record, " ", 4)
			text := fields[3]
			if len(text) > maxRecordSize+1 {
				t.Fatalf("a record has %d bytes", len(text))
			}
			if fields[2] == "P" {
				text = strings.TrimSuffix(text, "\n")
			}
			rebuilt += text
		}
		if rebuilt != strings.Join(chunks, "") {
			t.Fatalf("got %q", rebuilt)
		}
	})
}

// readLog returns a log's records without their times, sorted, since the two streams have no order.
func readLog(t *testing.T, path string) []string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	var records []string
	for line := range strings.Lines(string(content)) {
		_, record, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		records = append(records, record)
	}
	slices.Sort(records)
	return records
}

func TestTheConsoleLogsBothStreamsToTheirEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app", "0.log")
	console := newConsole(path, nil)
	stdio, err := console.open()
	must(t, err)
	_, _ = stdio[1].WriteString("out\n")
	_, _ = stdio[2].WriteString("unfinished")
	closeAll(stdio[:]...)
	console.close()
	if got, want := readLog(t, path), []string{"stderr P unfinished", "stdout F out"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALargeLogSlowsItsContainerUntilItIsRotated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newLogFile(filepath.Join(t.TempDir(), "0.log"))
		must(t, os.WriteFile(log.path, nil, 0o600))
		must(t, os.Truncate(log.path, unpacedLogSize-pacedLogRate))
		must(t, log.open())
		defer log.replace(nil)
		timeWrite := func() time.Duration {
			start := time.Now()
			log.write(make([]byte, pacedLogRate))
			return time.Since(start)
		}
		if free, paced := timeWrite(), timeWrite(); free != 0 || paced != time.Second {
			t.Errorf("the writes took %s and %s", free, paced)
		}
		for name, release := range map[string]func(){
			"a rotation": func() { _, _ = os.Rename(log.path, log.path+".1"), log.open() },
			"the exit":   log.stopPacing,
		} {
			log.draining = false
			must(t, os.Truncate(log.path, maxLogSize))
			must(t, log.open())
			time.AfterFunc(time.Hour, release)
			if took := timeWrite(); took != time.Hour {
				t.Errorf("a write to a log at its limit took %s, and %s came after an hour", took, name)
			}
		}
	})
}
