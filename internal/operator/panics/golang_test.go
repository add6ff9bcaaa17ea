package panics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/util/workqueue"
	logsjson "k8s.io/component-base/logs/json"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const outOfRange = "runtime error: index out of range [0] with length 0"

var loggers = map[string]func(io.Writer) logr.Logger{
	"zap JSON":    func(w io.Writer) logr.Logger { return zap.New(zap.WriteTo(w)) },
	"zap console": func(w io.Writer) logr.Logger { return zap.New(zap.WriteTo(w), zap.UseDevMode(true)) },
	"klog text":   func(w io.Writer) logr.Logger { return textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(w))) },
	"klog JSON": func(w io.Writer) logr.Logger {
		logger, _ := logsjson.NewJSONLogger(0, logsjson.AddNopSync(w), nil, nil)
		return logger
	},
	"slog text": func(w io.Writer) logr.Logger { return logr.FromSlogHandler(slog.NewTextHandler(w, nil)) },
	"slog JSON": func(w io.Writer) logr.Logger { return logr.FromSlogHandler(slog.NewJSONHandler(w, nil)) },
	"funcr": func(w io.Writer) logr.Logger {
		return funcr.New(func(_, args string) { _, _ = fmt.Fprintln(w, args) }, funcr.Options{})
	},
}

func firstOf(items []int) int { return items[0] }

func indexNothing() { firstOf(nil) }

// reconcileWith runs a real controller until it has called each function once.
func reconcileWith(t *testing.T, logger logr.Logger, steps ...func() error) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reconciler := reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
		if len(steps) == 0 {
			stop()
			return reconcile.Result{}, nil
		}
		step := steps[0]
		steps = steps[1:]
		return reconcile.Result{}, step()
	})
	c, err := controller.NewUnmanaged("shop", controller.Options{Reconciler: reconciler, Logger: logger, SkipNameValidation: new(true)})
	if err != nil {
		t.Fatal(err)
	}
	err = c.Watch(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue.Add(reconcile.Request{})
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Start(ctx); err != nil {
		t.Fatal(err)
	}
}

// expect checks the messages of the panics in a log, which must all have happened in this file.
func expect(t *testing.T, log string, fatal bool, messages ...string) []Panic {
	t.Helper()
	found := Find(log)
	if len(found) != len(messages) {
		t.Fatalf("got %d panics, want %d, in\n%s", len(found), len(messages), log)
	}
	for i, p := range found {
		isHere := strings.Contains(p.Place, "golang_test.go:") && strings.Contains(p.Stack, "\n\t"+p.Place)
		if p.Message != messages[i] || p.Fatal != fatal || !isHere {
			t.Errorf("got %+v, want %q, in\n%s", p, messages[i], log)
		}
	}
	return found
}

func TestAControllersPanicsAreFoundWithEveryLogger(t *testing.T) {
	index := func() error { return fmt.Errorf("%d", firstOf(nil)) }
	for name, newLogger := range loggers {
		t.Run(name, func(t *testing.T) {
			var log lockedBuffer
			reconcileWith(t, newLogger(&log), index,
				func() error { return errors.New("no need to panic: it will be retried") },
				index, func() error { panic("a \"quoted\" word\nand a second line") })
			found := expect(t, log.String(), false, outOfRange, outOfRange, `a "quoted" word`)
			if found[0].Key() != found[1].Key() || found[0].Key() == found[2].Key() {
				t.Errorf("the keys are %q, %q and %q", found[0].Key(), found[1].Key(), found[2].Key())
			}
		})
	}
}

func TestAWebhooksPanicIsFoundWithEveryLogger(t *testing.T) {
	handler := admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { panic(errors.New("no spec")) })
	for name, newLogger := range loggers {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			hook := admission.Webhook{Handler: handler}
			hook.LogConstructor = func(logr.Logger, *admission.Request) logr.Logger { return newLogger(&log) }
			hook.Handle(t.Context(), admission.Request{})
			expect(t, log.String(), false, "no spec")
		})
	}
}

func TestAServersPanicIsFound(t *testing.T) {
	for name, newLogger := range map[string]func(io.Writer) *log.Logger{
		"log":  func(w io.Writer) *log.Logger { return log.New(w, "", log.LstdFlags) },
		"slog": func(w io.Writer) *log.Logger { return slog.NewLogLogger(slog.NewJSONHandler(w, nil), slog.LevelError) },
	} {
		t.Run(name, func(t *testing.T) {
			var log lockedBuffer
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { indexNothing() }))
			server.Config.ErrorLog = newLogger(&log)
			server.Start()
			defer server.Close()
			if response, err := server.Client().Get(server.URL); err == nil {
				t.Errorf("the server answered, and closing that gave %v", response.Body.Close())
			}
			expect(t, log.String(), false, outOfRange)
		})
	}
}

// recovered returns what a handler prints of a real panic.
func recovered(work func(), handler func(value any, stack []byte) string) (text string) {
	defer func() { text = handler(recover(), debug.Stack()) }()
	work()
	return ""
}

func TestOlderAndHomeMadeHandlers(t *testing.T) {
	// This is how apimachinery logged up to v0.30.
	old := func(value any, stack []byte) string {
		return fmt.Sprintf("Observed a panic: %#v (%v)\n%s", value, value, stack)
	}
	for _, work := range []func(){indexNothing, func() { panic(errors.New(outOfRange)) }} {
		expect(t, "E0102 03:04:05.000000       1 runtime.go:79] "+recovered(work, old), false, outOfRange)
		for _, newLogger := range loggers {
			var log bytes.Buffer
			newLogger(&log).Error(nil, recovered(work, old))
			if found := Find(log.String()); len(found) != 1 || found[0].Message != outOfRange {
				t.Errorf("got %+v in\n%s", found, &log)
			}
		}
	}
	own := func(value any, stack []byte) string { return fmt.Sprintf("the worker died of %v\n%s", value, stack) }
	expect(t, recovered(indexNothing, own), false, "the worker died of "+outOfRange)
}

func TestAStackWithoutAPanicIsNone(t *testing.T) {
	for name, newLogger := range loggers {
		var log bytes.Buffer
		newLogger(&log).Error(errors.New("panic: not really"), "do not panic", "stack", string(debug.Stack()))
		newLogger(&log).Error(errors.New(`admission webhook "a" denied the request: panic: x [recovered]`), "Reconciler error")
		log.WriteString("the logger was never set\n" + string(debug.Stack()))
		if found := Find(log.String()); len(found) > 0 {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}

func TestAReconcilersErrorCountsWhenNoStackIsLogged(t *testing.T) {
	for name, newLogger := range loggers {
		var log bytes.Buffer
		newLogger(&log).Error(errors.New("panic: no spec [recovered]"), "Reconciler error")
		if found := Find(log.String()); len(found) != 1 || found[0].Message != "no spec" {
			t.Errorf("%s: got %+v in\n%s", name, found, &log)
		}
	}
}

func TestAFatalPanicIsFoundOnceHoweverOftenItIsLogged(t *testing.T) {
	const variable = "SEATRIAL_TEST_CRASH_HANDLERS"
	if handlers, isChild := os.LookupEnv(variable); isChild {
		go crashWithin(len(handlers))
		select {}
	}
	for _, handlers := range []string{"", "x", "xx"} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+handlers)
		output, err := child.CombinedOutput()
		if err == nil {
			t.Fatalf("it did not crash:\n%s", output)
		}
		expect(t, string(output), true, outOfRange)
	}
}

func crashWithin(handlers int) {
	if handlers == 0 {
		indexNothing()
		return
	}
	defer utilruntime.HandleCrash()
	crashWithin(handlers - 1)
}
