package diagnose

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestOnlyAPullThatCannotSucceedIsTerminal(t *testing.T) {
	const backOff = `Back-off pulling image "r.example/timeout:429"`
	for _, c := range []struct {
		reason, message string
		want            bool
	}{
		{"ErrImagePull", "cannot pull r.example/timeout:429: it is not found on r.example", true},
		{"ErrImagePull", "r.example needs a login, or refused yours (401 Unauthorized)", true},
		{"ErrImagePull", "dial tcp: lookup r.example on 127.0.0.53:53: read udp: connection refused", true},
		{"ErrImagePull", "dial tcp 192.0.2.1:443: connect: network is unreachable", true},
		{"ErrImagePull", "dial tcp 192.0.2.1:443: connect: connection refused", false},
		{"ErrImagePull", "r.example limits the rate of pulls (429 Too Many Requests)", false},
		{"ErrImagePull", "toomanyrequests: slow down", false},
		{"ErrImagePull", "r.example answered 503 Service Unavailable", false},
		{"ErrImagePull", "r.example answered 522; try again later", false},
		{"ErrImagePull", "layer 1 of 2: unexpected EOF", false},
		{"ErrImagePull", "layer 1 of 2: the download from r.example broke off each time (stream error: INTERNAL_ERROR)", false},
		{"ImagePullBackOff", backOff, false},
		{"ImagePullBackOff", backOff + ": ErrImagePull: net/http: TLS handshake timeout", false},
		{"ImagePullBackOff", backOff + ": ErrImagePull: not found", true},
		{"ErrImageNeverPull", "", true},
		{"InvalidImageName", "", true},
	} {
		container := map[string]any{"state": map[string]any{"waiting": map[string]any{"reason": c.reason, "message": c.message}}}
		pod := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"containerStatuses": []any{container}}}}
		if got := TerminalReason(pod) != ""; got != c.want {
			t.Errorf("%s, %q: terminal is %t", c.reason, c.message, got)
		}
		if !Stuck(pod) {
			t.Errorf("%s, %q: the pod is not stuck", c.reason, c.message)
		}
	}
}
