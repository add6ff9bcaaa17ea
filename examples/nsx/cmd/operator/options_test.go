package main

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

func parse(arguments ...string) (options, error) {
	return parseOptions(flag.NewFlagSet("operator", flag.ContinueOnError), arguments)
}

func TestOptions(t *testing.T) {
	got, err := parse("--cluster=domain-c8:1f", "--nsx-managers=a.example.com, b.example.com:8443", "--nsx-auth=bearer")
	_, bearer := got.nsx.Auth.(nsx.Bearer)
	if err != nil || !bearer || !slices.Equal(got.nsx.Managers, []string{"a.example.com", "b.example.com:8443"}) {
		t.Errorf("got %+v and error %v", got, err)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for _, argument := range []string{"--cluster=", "--cluster=$(CLUSTER)", "--cluster=a/b", "--nsx-auth=none", "--orphan-interval=0s"} {
		name, _, _ := strings.Cut(argument, "=")
		if _, err := parse("--cluster=c", argument); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got error %v", argument, err)
		}
	}
}
