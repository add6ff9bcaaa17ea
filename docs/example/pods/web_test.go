// Package pods uses seatrial's Go library, for a cluster in which pods run.
package pods

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	seatrial "github.com/seatrial/seatrial/sdk/go"
)

func TestWebRuns(t *testing.T) {
	env := &seatrial.Environment{}
	if _, err := env.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = env.Stop() }()
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	isReady := func() bool { return web.Status.ReadyReplicas > 0 }
	if err := seatrial.Wait(t.Context(), env.Client(t, ""), web, isReady); err != nil {
		t.Fatal(err)
	}
}
