package nsx_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/seatrial/seatrial/examples/nsx/internal/keypair"
	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator/simulatortest"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func newCertificate(t *testing.T) string {
	t.Helper()
	pair, err := keypair.Issue("test", false, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return string(pair.Certificate)
}

func TestEachLoginIsRefusedUntilItsFilesAreRight(t *testing.T) {
	files := fstest.MapFS{}
	for name, auth := range map[string]nsx.Authenticator{
		"bearer": nsx.Bearer{Files: files}, "basic": nsx.Basic{Files: files}, "session": nsx.Session{Files: files},
	} {
		t.Run(name, func(t *testing.T) {
			server := simulatortest.Start(t)
			server.Config.Auth = auth
			client := server.Client(t)

			clear(files)
			_, err := client.Version(t.Context())
			wantError(t, err, "login for NSX lacks its")

			for name := range server.Login {
				files[name] = &fstest.MapFile{Data: []byte("hunter2")}
			}
			_, err = client.Version(t.Context())
			wantError(t, err, "403 Forbidden")
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error gives the secret away: %v", err)
			}

			for name, file := range server.Login {
				files[name] = file
			}
			if _, err := client.Version(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSessionIsKeptUntilItExpires(t *testing.T) {
	server := simulatortest.Start(t)
	client := server.Client(t)
	for wantLogins := 1; wantLogins <= 2; wantLogins++ {
		for range 3 {
			if _, err := client.Version(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if got := server.State("").Calls["login"]; got != wantLogins {
			t.Errorf("got %d logins, want %d", got, wantLogins)
		}
		server.ExpireSessions()
	}
}

func TestWrongCAStopsTheLoginFromBeingSent(t *testing.T) {
	server := simulatortest.Start(t)
	server.Config.CA = []byte(newCertificate(t))
	_, err := server.Client(t).Version(t.Context())
	wantError(t, err, "certificate is not trusted")
	if calls := server.State("").Calls; len(calls) > 0 {
		t.Errorf("the server got %v", calls)
	}
}

func TestBadConfiguration(t *testing.T) {
	ca := []byte(newCertificate(t))
	for want, config := range map[string]nsx.Config{
		"no NSX Manager":       {CA: ca},
		"no PEM certificate":   {Managers: []string{"nsx.example.com"}},
		"not a HOST or HOST:P": {Managers: []string{"https://nsx.example.com"}, CA: ca},
	} {
		_, err := nsx.New(config)
		wantError(t, err, want)
	}
}
