package chainsaw

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

// runTryOnFake returns the failure and the warnings of a test whose operations are on line 5.
func runTryOnFake(t *testing.T, responses script, try string) (failure, warnings string) {
	t.Helper()
	emit := func(e event.Event) {
		if warning, isWarning := e.(event.Warning); isWarning {
			warnings += fmt.Sprintf("%d: %s\n", warning.Line, warning.Text)
		}
	}
	file := testDocument("{name: a}", "{steps: [{try: ["+try+"]}]}")
	results := runOnTarget(t, fakeTarget(t, &fakeServer{script: responses}), suite.Options{}, file, emit)
	return failureMessages(results[0]), warnings
}

func TestChecksThatProveNothingGetAWarning(t *testing.T) {
	const (
		object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
		check  = "check: {($error): null}"
		idle   = `5: a: this "expect" applied to no object of the %s, so it checked nothing` + "\n"
	)
	for try, want := range map[string]string{
		"{create: {resource: " + object + ", expect: [{match: {kind: Secret}, " + check + "}]}}":    fmt.Sprintf(idle, "create"),
		"{create: {resource: " + object + ", expect: [{match: {kind: ConfigMap}, " + check + "}]}}": "",
		"{delete: {ref: {apiVersion: v1, kind: ConfigMap}, expect: [{" + check + "}]}}":             fmt.Sprintf(idle, "delete"),
		"{create: {resource: {apiVersion: v1, kind: List, items: [" + object + ", " + object + "]}, " +
			"expect: [{match: {($operation.resourceId): 1}, " + check + "}]}}": "",
		"{script: {content: exit 3, check: {($stdout): ''}}}": "5: a: its check passed without looking at $error, " +
			"although the script failed: exit status 3\n",
		"{script: {content: exit 3, check: {($error != null): true}}}": "",
		"{script: {content: exit 3, check: {($stderr): ''}}}":          "",
		"{script: {content: exit 0, check: {($stdout): ''}}}":          "",
	} {
		responses := script{"POST configmaps": {{body: storedConfigMap("old")}}, "GET configmaps": {listOf()}}
		if failure, warnings := runTryOnFake(t, responses, try); failure != "" || warnings != want {
			t.Errorf("%s\ngives the failure %q and the warnings %q\nwant %q", try, failure, warnings, want)
		}
	}
}
