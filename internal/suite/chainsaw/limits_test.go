//go:build !quick

package chainsaw

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestNoVerdictRestsOnOutputThatWasCut(t *testing.T) {
	t.Parallel()
	const tooLong = " is longer than 256 MiB, so it cannot be checked"
	for _, c := range []struct {
		size       int
		rest, want string
	}{
		{70_000_000, `; echo FATAL, check: {"(ends_with(trim_space($stdout), 'FATAL'))": false}`, "the check does not hold"},
		{maxStreamSize + 1, `, check: {"(contains($stdout, 'FATAL'))": false}`, "$stdout" + tooLong},
		{maxStreamSize + 1, ` >&2, outputs: [{name: a, value: "(cel; bindings.resolve('stderr'))"}]`, "$stderr" + tooLong},
		{maxStreamSize + 1, `, check: {($stderr): ''}`, ""},
	} {
		try := fmt.Sprintf("{script: {skipLogOutput: true, content: head -c %d /dev/zero%s}}", c.size, c.rest)
		if failure, _ := runTryOnFake(t, nil, try); !strings.HasPrefix(failure, c.want) || (failure == "") != (c.want == "") {
			t.Errorf("%s\ngives %q\nwant  %q", try, failure, c.want)
		}
	}
}

func TestATimeOutNamesTheErrorThatKeptAnObjectFromBeingRead(t *testing.T) {
	t.Parallel()
	const reason = "conversion webhook failed: x509: certificate signed by unknown authority"
	responses := script{"GET configmaps": {status(http.StatusInternalServerError, "InternalError", reason)}}
	failure, _ := runTryOnFake(t, responses, "{assert: {timeout: 5s, resource: {apiVersion: v1, kind: ConfigMap}}}")
	if want := "ConfigMap\n  list configmaps: " + reason; failure != want {
		t.Errorf("got %q, want %q", failure, want)
	}
}
