package seatrial

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"testing"
)

// lackedRight is the API server's wording, in JSON or protobuf.
var lackedRight = regexp.MustCompile(`User \\?"([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)\\?" ` +
	`in API group \\?"([^"\\]*)\\?"(?: in the namespace \\?"([^"\\]+))?`)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func logRefusals(t testing.TB) func(http.RoundTripper) http.RoundTripper {
	var refusals sync.Map
	t.Cleanup(func() {
		for refusal := range refusals.Range {
			if t.Failed() {
				t.Log(refusal)
			}
		}
	})
	return func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err != nil || response.StatusCode != http.StatusForbidden {
				return response, err
			}
			body, err := io.ReadAll(response.Body)
			_ = response.Body.Close()
			response.Body = io.NopCloser(bytes.NewReader(body))
			if parts := lackedRight.FindSubmatch(body); parts != nil {
				where := "cluster-wide"
				if len(parts[5]) > 0 {
					where = "in " + string(parts[5])
				}
				user, verb, resource, group := parts[1], parts[2], parts[3], parts[4]
				rule := fmt.Sprintf("{apiGroups: [%q], resources: [%s], verbs: [%s]}", group, resource, verb)
				message := fmt.Sprintf("the user %s was forbidden to %s %s %s; its role needs %s", user, verb, resource, where, rule)
				refusals.Store(message, true)
			}
			return response, err
		})
	}
}
