// Package simulatortest serves the NSX simulator to a unit test.
package simulatortest

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"testing"
	"testing/fstest"
	"time"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator"
)

// Server is a simulator behind HTTPS.
type Server struct {
	*simulator.Simulator
	// Login holds the files that it accepts.
	Login fstest.MapFS
	// Config reaches it with a session, and hardly pauses between tries.
	Config nsx.Config
}

// Start serves an empty simulator until the test ends. Its search is frozen, so that no test depends on the time.
func Start(t *testing.T) *Server {
	login := simulator.Login{Username: "admin", Password: "p&ss word", Token: "t0ken"}
	simulated := simulator.New(login)
	simulated.FreezeSearch("")
	server := httptest.NewUnstartedServer(simulated.API())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	files := fstest.MapFS{
		"username": {Data: []byte(login.Username)},
		"password": {Data: []byte(login.Password + "\n")},
		"token":    {Data: []byte(login.Token)},
	}
	return &Server{Simulator: simulated, Login: files, Config: nsx.Config{
		Managers:   []string{server.Listener.Addr().String()},
		CA:         pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		Auth:       nsx.Session{Files: files},
		RetryDelay: time.Microsecond,
	}}
}

// Client returns a new client for Config.
func (s *Server) Client(t *testing.T) *nsx.Client {
	t.Helper()
	client, err := nsx.New(s.Config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// PlantAccount adds the objects of an account that some cluster once had in the namespace "team".
// It returns their name.
func (s *Server) PlantAccount(name, cluster, uid string) string {
	clusterName := cluster + "-team-" + name
	s.Plant(clusterName, []simulator.Tag{
		{Scope: "nsx-op/cluster", Tag: cluster},
		{Scope: "nsx-op/namespace", Tag: "team"},
		{Scope: "nsx-op/nsx_service_account_name", Tag: name},
		{Scope: "nsx-op/nsx_service_account_uid", Tag: uid},
	})
	return clusterName
}

// Objects counts an account's objects, or with "" all.
func (s *Server) Objects(account string) int {
	state := s.State(account)
	return len(state.Identities) + len(state.Certificates) + len(state.ControlPlanes)
}
