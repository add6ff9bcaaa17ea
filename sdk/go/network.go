package seatrial

import (
	"bufio"
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// Proxy sends the cluster's host names to the cluster, and others where they
// would have gone. It suits http.Transport.
func (e *Environment) Proxy(*http.Request) (*url.URL, error) {
	return url.Parse(e.variables["SEATRIAL_PROXY"])
}

// HTTPClient returns one that reaches the project's hosts and *.svc.
func (e *Environment) HTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: e.Proxy}}
}

// Forward returns an address on loopback that outlasts pods' restarts. The target
// is a name under "forward" in seatrial.yaml; or else, until the test ends, a
// Service as NAMESPACE/NAME:PORT, or the same after deployment/ or pod/.
func (e *Environment) Forward(t testing.TB, target string) string {
	t.Helper()
	if address, found := e.variables["SEATRIAL_FORWARD_"+strings.ToUpper(strings.ReplaceAll(target, "-", "_"))]; found {
		return address
	}
	// Not the test's context, which ends before its clean-ups have run.
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://forward.seatrial.invalid/"+url.PathEscape(target), nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := e.HTTPClient().Do(request)
	if err != nil {
		t.Fatalf("cannot forward to %s: %v", target, err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	line, err := bufio.NewReader(response.Body).ReadString('\n')
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", response.Status, line)
	}
	return strings.TrimSpace(line)
}
