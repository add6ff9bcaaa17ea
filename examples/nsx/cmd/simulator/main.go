// Command simulator serves a simulated NSX Manager, for tests. It accepts the
// login in NSX_USERNAME and NSX_PASSWORD, and the bearer token in NSX_TOKEN.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/examples/nsx/internal/simulator"
)

func main() {
	if err := run(); err != nil {
		slog.Error("The simulator stopped", "error", err)
		os.Exit(1)
	}
}

func run() error {
	apiAddress := flag.String("api-address", ":8443", "where to serve the simulated API, over HTTPS")
	controlAddress := flag.String("control-address", ":8080", "where to serve the control API, over HTTP")
	certDir := flag.String("cert-dir", "/etc/simulator/certs", "folder that holds tls.crt and tls.key")
	flag.Parse()

	certificate, err := tls.LoadX509KeyPair(filepath.Join(*certDir, "tls.crt"), filepath.Join(*certDir, "tls.key"))
	if err != nil {
		return err
	}
	// The API listens first, so that readiness on the control port speaks for both.
	api, err := tls.Listen("tcp", *apiAddress, &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return err
	}
	control, err := net.Listen("tcp", *controlAddress)
	if err != nil {
		return err
	}
	login := simulator.Login{Username: os.Getenv("NSX_USERNAME"), Password: os.Getenv("NSX_PASSWORD"), Token: os.Getenv("NSX_TOKEN")}
	simulated := simulator.New(login)
	failed := make(chan error, 2)
	serve := func(listener net.Listener, handler http.Handler) {
		failed <- (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener)
	}
	go serve(api, simulated.API())
	go serve(control, simulated.Control())
	slog.Info("Simulating an NSX Manager", "api", *apiAddress, "control", *controlAddress)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}
