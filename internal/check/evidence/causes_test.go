package evidence

// The search as a whole is scored on a real cluster, by TestLikelyCauses in test/e2e.

import (
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite"
)

// at counts from the start of the test that failed.
func at(second int64) time.Time { return time.Unix(1000+second, 0) }

func newInquiry(t *testing.T, responses map[string]any) *inquiry {
	run := newCollector(t, responses).run
	s := newSnapshot(suite.FailureContext{Client: run.Client, Namespace: "shop"}, at(0))
	return &inquiry{snapshot: s, run: run, troubles: map[types.UID][]string{}}
}

func stored(t *testing.T, resource, fields string) kube.Stored {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), object); err != nil {
		t.Fatal(err)
	}
	return kube.Stored{Unstructured: object, Resource: schema.ParseGroupResource(resource).WithVersion("v1")}
}

func describeAll(objects []kube.Stored) []string {
	var names []string
	for _, object := range objects {
		names = append(names, kube.Describe(object.Unstructured))
	}
	return names
}

func TestWhatAScriptIsAbout(t *testing.T) {
	q := newInquiry(t, nil)
	q.namespaces = []string{"shop"}
	q.contents["shop"] = []kube.Stored{
		stored(t, "pods", "kind: Pod, metadata: {namespace: shop, name: test}"),
		stored(t, "deployments.apps", "kind: Deployment, metadata: {namespace: shop, name: web}"),
		stored(t, "pods", "kind: Pod, metadata: {namespace: shop, name: failover}"),
		stored(t, "services", "kind: Service, metadata: {namespace: shop, name: web}"),
	}
	for _, c := range []struct {
		message, script string
		want            []string
	}{
		{message: "error: timed out waiting for the condition on deployments/web", want: []string{"Deployment shop/web"}},
		{message: `deployment.apps "web" is not ready`, want: []string{"Deployment shop/web"}},
		{message: "curl: failed to connect to web.shop.svc", want: []string{"Service shop/web"}},
		{message: "pod/test created\nthe test failed"},
		{message: "pod/failover created"},
		{message: "pod/failover is not ready", want: []string{"Pod shop/failover"}},
		{message: "deployment.apps/web", script: "kubectl get deployment/web -o name; test 1 = 2"},
		{message: "deployment.apps/web", script: "kubectl get deployment/web -o name && test 1 = 2"},
		{script: "true; kubectl get deployment/web |\n grep 1/1 || exit 1 # ready", want: []string{"Deployment shop/web"}},
		{script: "kubectl exec pod/failover -- sh -c 'true; false'", want: []string{"Pod shop/failover"}},
		{script: "sh -c if true; then kubectl get deployment/web; fi; false"},
		{message: "pod/test-two is not ready"},
		{message: "exit status 1", script: "kubectl run test\nfalse\n"},
		{message: "exit status 1", script: "true\nkubectl exec test -- true\n", want: []string{"Pod shop/test"}},
	} {
		q.Message, q.Command = c.message, c.script
		if got := describeAll(q.namedObjects()); !slices.Equal(got, c.want) {
			t.Errorf("%q, %q: got %q, want %q", c.message, c.script, got, c.want)
		}
	}
}

func TestAnAbsentObjectBelongsToItsNamesake(t *testing.T) {
	widget := func(name string) kube.Stored {
		return stored(t, "widgets.example.com", "kind: Widget, metadata: {name: "+name+"}")
	}
	inputs := []kube.Stored{widget("db"), widget("db-two")}
	for absent, want := range map[kube.Query][]string{
		{Name: "db-config"}:     {"Widget db"},
		{Name: "db-two-config"}: {"Widget db-two"},
		{Labels: "instance=db"}: {"Widget db"},
		{Name: "dbx"}:           nil,
	} {
		if got := describeAll(likelyOwners(absent, inputs)); !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", absent, got, want)
		}
	}
}

func TestErrorsInTheUsualLogFormats(t *testing.T) {
	object := kube.Query{Namespace: "shop", Name: "web"}
	for line, want := range map[string]string{
		`ERROR Reconciler error {"namespace": "shop", "name": "web", "error": "no \"db\""}`: `no "db"`,
		`{"level":"error","namespace":"shop","name":"web","error":"no db"}`:                 "no db",
		`E0102 03:04:05 1 a.go:1] "Reconciler error" err="no db" Widget="shop/web"`:         "no db",
		`level=ERROR msg=failed namespace=shop name=web err="no db"`:                        "no db",
		`kopf.objects [ERROR] [shop/web] failed`:                                            "kopf.objects [ERROR] [shop/web] failed",
		`{"level":"info","namespace":"shop","name":"web","error":"none"}`:                   "",
		`ERROR the web server failed {"namespace": "shop", "name": "other"}`:                "",
		`ERROR {"namespace": "shop-two", "name": "web"}`:                                    "",
		`ERROR shop/web-two`: "",
		`ERROR Server rejected event (will not retry!) Regarding:{Widget shop web}`: "",
		`ERROR shop/web: Operation cannot be fulfilled on widgets`:                  "",
	} {
		got := ""
		if isErrorAbout(line, object) {
			got = errorIn(line)
		}
		if got != want {
			t.Errorf("%s\ngives %q, want %q", line, got, want)
		}
	}
}

func TestWhetherAnErrorStillHolds(t *testing.T) {
	for name, c := range map[string]struct {
		first, last, changed int64
		ready, want          bool
	}{
		"retried with a back-off":                {first: 0, last: 20, changed: 21, want: true},
		"once, and nothing has happened since":   {first: 1, last: 1, want: true},
		"once, and the object was then written":  {first: 1, last: 1, changed: 2},
		"briefly, and the object is ready":       {first: 1, last: 2, ready: true},
		"until the object became ready just now": {first: 0, last: 28, changed: 29, ready: true},
		"retried, though the status says ready":  {first: 1, last: 20, ready: true, want: true},
	} {
		if got := (sightings{first: at(c.first), last: at(c.last)}).stillHold(at(30), c.ready, at(c.changed)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheLeaseInALeaderElectionsLog(t *testing.T) {
	for _, line := range []string{
		"I0102 03:04:05 1 leaderelection.go:257] attempting to acquire leader lease ops/ab12.example.com...",
		`"Attempting to acquire leader lease..." lock="ops/ab12.example.com"`,
		`INFO Attempting to acquire leader lease... {"lock": "ops/ab12.example.com"}`,
	} {
		if parts := seekingLease.FindStringSubmatch(line); parts == nil || parts[1] != "ops/ab12.example.com" {
			t.Errorf("%s gives %q", line, parts)
		}
	}
}

func TestWithoutAJournalTheOperatorIsKnownByItsRoleAndItsLeaseByItsLog(t *testing.T) {
	const seeking = "attempting to acquire leader lease ops/lock..."
	operator := stored(t, "deployments.apps", `apiVersion: apps/v1, kind: Deployment, metadata: {namespace: ops, name: op},
		spec: {template: {metadata: {annotations: {seatrial/revision: "1"}}}}`)
	pod := stored(t, "pods", `kind: Pod, spec: {containers: [{name: main}]},
		metadata: {namespace: ops, name: op-1, ownerReferences: [{name: op, controller: true}]}`)
	for log, want := range map[string][]string{
		seeking + " successfully acquired lease ops/lock": nil,
		seeking: {
			"the operator of widgets, Deployment ops/op, is waiting for the Lease ops/lock, " +
				"which old holds for up to 15s after each renewal",
		},
	} {
		q := newInquiry(t, map[string]any{
			"/apis/apps/v1/deployments":            fakeapi.List("Deployment", operator.Object),
			"/api/v1/pods":                         fakeapi.List("Pod", pod.Object),
			"/api/v1/namespaces/ops/pods/op-1/log": log,
			"/apis/coordination.k8s.io/v1/namespaces/ops/leases/lock": coordinationv1.Lease{
				Spec: coordinationv1.LeaseSpec{HolderIdentity: new("old"), LeaseDurationSeconds: new(int32(15))},
			},
			"/apis/authorization.k8s.io/v1/subjectaccessreviews": map[string]any{"status": map[string]any{"allowed": true}},
		})
		widgets := kube.Query{Resource: schema.GroupVersionResource{Group: "example.com", Resource: "widgets"}}
		if got := q.outages(t.Context(), widgets); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", log, got)
		}
	}
}

func TestARefusalFromBeforeTheTestCountsOnlyWhileAnInformerRetries(t *testing.T) {
	q := newInquiry(t, nil)
	q.started = time.Now()
	refused := func(verb, resource string, age time.Duration) refusal {
		return refusal{user: operatorAccount, verb: verb, resource: resource, time: q.started.Add(-age)}
	}
	retried := refused("list", "pods", time.Second)
	q.readRequests(t.Context()).refusals = []refusal{retried, refused("list", "routes", time.Hour), refused("create", "jobs", time.Second)}
	if got := q.describeRefusals(t.Context(), func(refusal) bool { return true }); !slices.Equal(got, []string{retried.String()}) {
		t.Errorf("got %q", got)
	}
}
