package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const imageSocket = "images.sock"

// serve opens the nodes' image socket and the control socket. Both close when ctx
// ends, so that no command mistakes a cluster that is stopping for one that is up.
func (s *supervisor) serve(ctx context.Context) error {
	forNodes := http.NewServeMux()
	forNodes.Handle("/", s.images.feed.Handler())
	forNodes.HandleFunc(nodesPattern, s.claims.serveNode)
	// Nodes may run under another id. The folder keeps other users out.
	if err := s.listen(ctx, imageSocket, 0o666, forNodes); err != nil {
		return err
	}
	if err := s.listen(ctx, control.Socket, 0o600, s.controlHandler()); err != nil {
		return err
	}
	return s.endWithSocket()
}

// endWithSocket keeps a cluster whose folder is deleted from running on where no command can see it.
func (s *supervisor) endWithSocket() error {
	socket := filepath.Join(s.Dir, control.Socket)
	own, err := os.Stat(socket)
	if err != nil {
		return err
	}
	go func() {
		control.AwaitRemoval(socket, own)
		s.end(errors.New("its files were deleted"))
	}()
	return nil
}

func (s *supervisor) listen(ctx context.Context, name string, mode os.FileMode, handler http.Handler) error {
	listener, err := control.Listen(s.Dir, name)
	if err != nil {
		err = fmt.Errorf("cannot make a socket in %s; set SEATRIAL_HOME to a folder on a local disk: %w", s.Dir, err)
		return atomicfile.ExplainFullDisk(err, s.Dir)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() { s.end(http.Serve(listener, handler)) }()
	return os.Chmod(filepath.Join(s.Dir, name), mode)
}

func (s *supervisor) controlHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(control.SetImages, withBody(s.images.setOwn))
	mux.Handle(control.AddImages, withBody(s.images.addShared))
	mux.Handle(control.SetStubs, withBody(s.images.setStubs))
	mux.HandleFunc(control.ClaimDeployment, s.claims.hold)
	mux.HandleFunc(control.UsedStubs, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(s.images.feed.UsedStubs())
	})
	mux.HandleFunc(control.StartCertManager, func(w http.ResponseWriter, r *http.Request) {
		if err := s.certManager.start(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	mux.HandleFunc(control.StopCertManager, func(http.ResponseWriter, *http.Request) {
		s.certManager.stop()
	})
	mux.HandleFunc(control.CertManagerExited, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(s.certManager.exited())
	})
	mux.HandleFunc(control.Stop, func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		s.end(errStopped)
		select {} // The response stays open, so that its end tells the client that the process has exited.
	})
	return mux
}

// withBody returns a handler that decodes the request's JSON body and passes it to handle.
func withBody[T any](handle func(context.Context, T) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		if err := handle(r.Context(), body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}
