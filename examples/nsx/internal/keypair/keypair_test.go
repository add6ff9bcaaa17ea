package keypair

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func issue(t *testing.T, rotating bool) *Pair {
	t.Helper()
	pair, err := Issue("guest", rotating, now)
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

func TestDue(t *testing.T) {
	fixed, rotating := issue(t, false), issue(t, true)
	for name, test := range map[string]struct {
		due  time.Time
		days int
	}{
		"without rotation":    {fixed.Due(false), 3650},
		"with rotation":       {rotating.Due(true), 358},
		"rotation turned on":  {fixed.Due(true), 0},
		"rotation turned off": {rotating.Due(false), 365},
	} {
		if want := now.Add(-clockSkew).AddDate(0, 0, test.days); !test.due.Equal(want) {
			t.Errorf("%s: due at %v, want %v", name, test.due, want)
		}
	}
}

func TestParse(t *testing.T) {
	pair := issue(t, false)
	if _, err := Parse("other", pair.Certificate, pair.Key); err == nil {
		t.Error("accepted another name's certificate")
	}
	if _, err := Parse("guest", pair.Certificate, issue(t, false).Key); err == nil {
		t.Error("accepted another certificate's key")
	}
	parsed, err := Parse("guest", slices.Concat(pair.Key, pair.Certificate), pair.Key)
	if err != nil || !bytes.Equal(parsed.Certificate, pair.Certificate) {
		t.Errorf("a key stored with the certificate was not dropped; error %v", err)
	}
}
