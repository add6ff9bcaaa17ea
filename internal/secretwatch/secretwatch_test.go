package secretwatch

import (
	"context"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/secret"
)

func TestExistingSecretsAreKnownOnReturn(t *testing.T) {
	stored := corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "1", ResourceVersion: "1"}, Data: map[string][]byte{"k": []byte("hunter22")}}
	readable := fakeapi.Serve(t, fakeapi.Static(map[string]any{"/api/v1/secrets": fakeapi.List("Secret", stored)}))
	unreadable := fakeapi.Serve(t, fakeapi.Static(nil))
	start := func(ctx context.Context, client *kube.Client, set *secret.Set) {
		Start(ctx, client, set, func(event.Event) {})
	}
	for name, learn := range map[string]func(context.Context, *kube.Client, *secret.Set){"Start": start, "Sync": Sync} {
		for client, want := range map[*kube.Client]string{readable: secret.Masked, unreadable: "hunter22"} {
			var set secret.Set
			learn(t.Context(), client, &set)
			if got := set.Mask("hunter22"); got != want {
				t.Errorf("after %s the value shows as %q, want %q", name, got, want)
			}
		}
	}
}

func TestSecretsThatMayNotBeListedAreOneWarning(t *testing.T) {
	client := fakeapi.Serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "not for you", http.StatusForbidden) })
	var set secret.Set
	var warnings []string
	Start(t.Context(), client, &set, func(e event.Event) { warnings = append(warnings, e.(event.Warning).Text) })
	Sync(t.Context(), client, &set)
	if len(warnings) != 1 || !strings.Contains(warnings[0], "will not be masked in output and reports: list secrets: not for you") {
		t.Errorf("got %q", warnings)
	}
}
