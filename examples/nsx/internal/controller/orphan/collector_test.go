package orphan

import (
	"context"
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator/simulatortest"
)

// accounts lists one account, whose UID is "alive", and then calls afterList.
type accounts struct {
	client.Reader
	afterList func() error
}

func (a accounts) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*metav1.PartialObjectMetadataList).Items = []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{UID: "alive"}}}
	return a.afterList()
}

func collect(t *testing.T, server *simulatortest.Server, afterList func() error) error {
	collector := Collector{Live: accounts{afterList: afterList}, Registrar: &registrar.Registrar{NSX: server.Client(t), Cluster: "ours"}}
	return collector.Collect(t.Context())
}

func TestOnlyOurOrphansGo(t *testing.T) {
	server := simulatortest.Start(t)
	server.PlantAccount("living", "ours", "alive")
	server.PlantAccount("stuck", "ours", "gone-1")
	server.PlantAccount("orphan", "ours", "gone-2")
	server.PlantAccount("foreign", "theirs", "gone-3")
	server.PlantAccount("other-case", "OURS", "gone-4")
	server.PlantAccount("no-account", "ours", "")
	server.Inject(simulator.Fault{Account: "stuck", Method: "DELETE", Status: 500})

	err := collect(t, server, func() error {
		server.PlantAccount("created-meanwhile", "ours", "new")
		return nil
	})
	if err == nil {
		t.Error("the refusal was not reported")
	}
	for name, want := range map[string]int{
		"orphan": 0, "living": 3, "stuck": 3, "foreign": 3, "other-case": 3, "no-account": 3, "created-meanwhile": 3,
	} {
		if got := server.Objects(name); got != want {
			t.Errorf("%s has %d objects, want %d", name, got, want)
		}
	}
}

func TestNothingGoesIfAccountsCannotBeListed(t *testing.T) {
	server := simulatortest.Start(t)
	server.PlantAccount("unknown", "ours", "unknown")
	failure := errors.New("the API server is down")
	if err := collect(t, server, func() error { return failure }); !errors.Is(err, failure) || server.Objects("") != 3 {
		t.Errorf("got error %v and %d objects, want the failure and 3", err, server.Objects(""))
	}
}
