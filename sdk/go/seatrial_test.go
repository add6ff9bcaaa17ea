package seatrial_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	seatrial "github.com/seatrial/seatrial/sdk/go"
)

const settingsFile = "../testproject/settings.yaml"

var env = &seatrial.Environment{Dir: "../testproject"}

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "seatrial-sdk-")
	check(err)
	check(os.Setenv("SEATRIAL_HOME", home))
	_, err = env.Start()
	check(err)
	m.Run()
	check(env.Stop())
	check(os.RemoveAll(home))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func TestWaitsSeeChangesWithAndWithoutTheRightToWatch(t *testing.T) {
	for _, user := range []string{"writer", "reader"} {
		writer, waiter, namespace := env.Client(t, "writer"), env.Client(t, user), env.Namespace(t)
		stored := seatrial.Apply(t, writer, namespace, settingsFile)[0]
		settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "settings"}}
		err := seatrial.Wait(t.Context(), waiter, settings, func() bool {
			// Changed only once the wait has seen the old state.
			if settings.Data["mode"] == "slow" {
				patch := client.RawPatch(types.MergePatchType, []byte(`{"data": {"mode": null, "speed": "high"}}`))
				check(writer.Patch(t.Context(), stored, patch))
			}
			return settings.Data["speed"] == "high"
		})
		if err != nil || len(settings.Data) != 1 {
			t.Fatalf("%s: %v, %v", user, err, settings.Data)
		}
		check(writer.Delete(t.Context(), settings))
		if err := seatrial.WaitGone(t.Context(), waiter, settings); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAWaitThatTimesOutShowsTheLastStatus(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	err := seatrial.Wait(ctx, env.Client(t, ""), pod, func() bool { cancel(); return false })
	if got := fmt.Sprint(err); !strings.Contains(got, "Pod default/web") || !strings.Contains(got, `"phase":"Running"`) {
		t.Errorf("got %s", got)
	}
}

// failed is a test that has failed, and keeps its log.
type failed struct {
	testing.TB
	log *string
}

func (failed) Failed() bool      { return true }
func (f failed) Log(args ...any) { *f.log += fmt.Sprint(args...) }

func TestAFailedTestIsToldTheMissingRule(t *testing.T) {
	var logged string
	t.Run("forbidden", func(t *testing.T) {
		reader := env.Client(failed{t, &logged}, "reader")
		if err := reader.List(t.Context(), &corev1.SecretList{}, client.InNamespace("default")); !apierrors.IsForbidden(err) {
			t.Errorf("got %v", err)
		}
	})
	const want = `the user reader was forbidden to list secrets in default; ` +
		`its role needs {apiGroups: [""], resources: [secrets], verbs: [list]}`
	if logged != want {
		t.Errorf("got %q", logged)
	}
}

func TestAnUnknownUserListsTheKnown(t *testing.T) {
	if _, err := env.Config("alice"); !strings.HasSuffix(fmt.Sprint(err), "the users are: reader, writer") {
		t.Errorf("got %v", err)
	}
	unknownUser := &seatrial.Environment{Dir: env.Dir, User: "alice"}
	if _, err := unknownUser.Start(); !strings.HasSuffix(fmt.Sprint(err), "the users are: writer, reader") {
		t.Errorf("got %v", err)
	}
}

func TestNamesAndForwardsReachThePod(t *testing.T) {
	for host, c := range map[string]*http.Client{
		"web.example.test": env.HTTPClient(), "web.default.svc": env.HTTPClient(),
		env.Forward(t, "web"): http.DefaultClient, env.Forward(t, "pod/default/web:8080"): http.DefaultClient,
	} {
		response, err := c.Get("http://" + host)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if _ = response.Body.Close(); !strings.HasPrefix(string(body), "hello from web") {
			t.Errorf("%s: got %s", host, body)
		}
	}
}
