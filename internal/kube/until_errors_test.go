package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// awaitOn waits on a server for something that never happens.
func awaitOn(ctx context.Context, t *testing.T, address string) error {
	t.Helper()
	const kubeconfig = "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]"
	client, err := New(fmt.Appendf(nil, kubeconfig, address))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return client.Until(ctx, Query{Resource: configMaps}, func([]*unstructured.Unstructured) (bool, error) { return false, nil })
}

func TestUntilDoesNotWaitForAServerThatCannotBeTrusted(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	err := awaitOn(t.Context(), t, untrusted.URL)
	if _, isCertificate := errors.AsType[*tls.CertificateVerificationError](err); !isCertificate {
		t.Errorf("with an unknown authority, got %v", err)
	}
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	if err := awaitOn(t.Context(), t, strings.Replace(plain.URL, "http:", "https:", 1)); !errors.Is(err, http.ErrSchemeMismatch) {
		t.Errorf("with no TLS, got %v", err)
	}
}

func TestUntilNamesAFailureOnlyIfItLasted(t *testing.T) {
	timedOut := errors.New("timed out")
	for _, recovers := range []bool{false, true} {
		ctx, cancel := context.WithCancelCause(t.Context())
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			request := requests.Add(1)
			if request == 3 {
				cancel(timedOut)
			}
			if request == 2 && recovers {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "List", "items": []}`)
				return
			}
			http.Error(w, "the webhook is down", http.StatusInternalServerError)
		}))
		err := awaitOn(ctx, t, server.URL)
		server.Close()
		cancel(nil)
		if !errors.Is(err, timedOut) || strings.Contains(err.Error(), "the webhook is down") == recovers {
			t.Errorf("when recovers is %t, got %v", recovers, err)
		}
	}
}
