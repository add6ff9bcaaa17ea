package logs

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
)

func TestAFileIsFiltered(t *testing.T) {
	entry := func(age time.Duration, pid, text string) string {
		return "I" + time.Now().UTC().Add(-age).Format("0102 15:04:05.000000") + "    " + pid + " a.go:1] " + text + "\n"
	}
	path := filepath.Join(t.TempDir(), "log")
	log := entry(72*time.Hour, "1", "old") + "\told-more\n" + entry(time.Minute, "52", "outside") + "\toutside-more\n" +
		`{"level":"warn","ts":"2001-02-03T04:05:06Z"} etcd` + "\n" + entry(0, "1", "new") + "unfinished"
	if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]struct {
		Options
		accept func(string) bool
	}{
		"old old-more outside outside-more etcd new": {Options{Tail: -1}, AnyProcess},
		"outside outside-more new":                   {Options{Tail: -1, Since: 24 * time.Hour}, AnyProcess},
		"etcd new":                                   {Options{Tail: 2}, AnyProcess},
		"outside-more":                               {Options{Tail: 1}, OutsideCluster},
		"":                                           {Options{}, AnyProcess},
	} {
		var got []string
		err := File(t.Context(), path, c.accept, c.Options, func(e event.Event) {
			words := strings.Fields(e.(event.LogLine).Line)
			got = append(got, words[len(words)-1])
		})
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%+v gives %q and %v, want %q", c.Options, got, err, want)
		}
	}
}

func TestAFileIsFollowedThroughARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	write := func(flag int, text string) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|flag, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.WriteString(text)
		_ = file.Close()
	}
	write(0, "first\nsec")
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	var got []string
	_ = File(ctx, path, AnyProcess, Options{Follow: true, Tail: -1}, func(e event.Event) {
		got = append(got, e.(event.LogLine).Line)
		switch len(got) {
		case 1:
			write(os.O_APPEND, "ond\n")
		case 2:
			write(os.O_TRUNC, "anew\n")
		default:
			stop()
		}
	})
	if strings.Join(got, " ") != "first second anew" {
		t.Errorf("got %q", got)
	}
}

func TestKlogTimesGetTheirYear(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		newYear := time.Date(rapid.IntRange(2020, 2040).Draw(t, "year"), 1, 1, 0, 0, 0, 0, time.UTC)
		now := newYear.Add(time.Duration(rapid.IntRange(-2000, 2000).Draw(t, "hours")) * time.Hour)
		written := now.Add(-time.Duration(rapid.IntRange(0, 300*24).Draw(t, "age")) * time.Hour)
		if got := klogTime(written.Format("0102 15:04:05.000000"), now); !got.Equal(written) {
			t.Fatalf("at %s, %s is read as %s", now, written, got)
		}
	})
}
