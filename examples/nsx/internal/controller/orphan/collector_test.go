package orphan

import (
	"context"
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator/simulatortest"
)

// collect makes one pass over a fake cluster, whose only account is team/living with the UID "alive".
func collect(t *testing.T, server *simulatortest.Server, faults interceptor.Funcs) error {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	living := &v1alpha1.NSXServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "living", UID: "alive"}}
	collector := Collector{
		Live:      fake.NewClientBuilder().WithScheme(scheme).WithObjects(living).WithInterceptorFuncs(faults).Build(),
		Registrar: &registrar.Registrar{NSX: server.Client(t), Cluster: "ours"},
	}
	return collector.Collect(t.Context())
}

func listGives(err error) func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
	return func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err }
}

func TestOnlyOurOrphansGo(t *testing.T) {
	server := simulatortest.Start(t)
	wanted := map[string]int{
		server.PlantAccount("living", "ours", "alive"):      3,
		server.PlantAccount("stuck", "ours", "gone-1"):      3,
		server.PlantAccount("orphan", "ours", "gone-2"):     0,
		server.PlantAccount("foreign", "theirs", "gone-3"):  3,
		server.PlantAccount("other-case", "OURS", "gone-4"): 3,
		server.PlantAccount("no-account", "ours", ""):       3,
	}
	server.RefreshSearch("")
	server.Inject(simulator.Fault{Account: "ours-team-stuck", Method: "DELETE", Status: 500})

	if err := collect(t, server, interceptor.Funcs{}); err == nil {
		t.Error("the refusal was not reported")
	}
	for name, want := range wanted {
		if got := server.Objects(name); got != want {
			t.Errorf("%s has %d objects, want %d", name, got, want)
		}
	}
}

func TestAPredecessorGoesButNotItsSuccessor(t *testing.T) {
	server := simulatortest.Start(t)
	server.PlantAccount("living", "ours", "gone")
	server.RefreshSearch("")
	server.FreezeSearch("")
	if err := collect(t, server, interceptor.Funcs{}); err != nil || server.Objects("") != 0 {
		t.Fatalf("got error %v and %d objects of the predecessor, want neither", err, server.Objects(""))
	}
	// The search still gives the control plane, whose ID is the same, to the predecessor.
	server.PlantAccount("living", "ours", "alive")
	if err := collect(t, server, interceptor.Funcs{}); err != nil || server.Objects("") != 3 {
		t.Errorf("got error %v and %d objects of the successor, want 3", err, server.Objects(""))
	}
}

func TestNothingGoesUnlessTheAccountIsKnownToBeGone(t *testing.T) {
	failure := errors.New("the API server is down")
	failToGet := func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
		return failure
	}
	for name, test := range map[string]struct {
		faults interceptor.Funcs
		want   error
	}{
		"the list fails":             {interceptor.Funcs{List: listGives(failure)}, failure},
		"the list is old":            {interceptor.Funcs{List: listGives(nil)}, nil},
		"the account cannot be read": {interceptor.Funcs{List: listGives(nil), Get: failToGet}, failure},
	} {
		server := simulatortest.Start(t)
		server.PlantAccount("living", "ours", "alive")
		server.RefreshSearch("")
		if err := collect(t, server, test.faults); !errors.Is(err, test.want) || server.Objects("") != 3 {
			t.Errorf("%s: got error %v and %d objects, want %v and 3", name, err, server.Objects(""), test.want)
		}
	}
}
