package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const imageSocket = "images.sock"

// serve takes no new connection once ctx has ended, so that no command takes a
// cluster that is stopping for one that is up.
func (s *supervisor) serve(ctx context.Context) error {
	// Nodes may run under another id. The folder keeps other users out.
	if err := s.listen(ctx, imageSocket, 0o666, s.feed.Handler()); err != nil {
		return err
	}
	return s.listen(ctx, control.Socket, 0o600, s.requests())
}

func (s *supervisor) listen(ctx context.Context, name string, mode os.FileMode, handler http.Handler) error {
	listener, err := control.Listen(s.Dir, name)
	if err != nil {
		return atomicfile.ExplainFullDisk(fmt.Errorf("cannot make a socket in %s; set SEATRIAL_HOME to a folder on a local disk: %w", s.Dir, err), s.Dir)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() { s.end(http.Serve(listener, handler)) }()
	return os.Chmod(filepath.Join(s.Dir, name), mode)
}

func (s *supervisor) requests() http.Handler {
	mux := http.NewServeMux()
	handle := func(route string, answer func(*http.Request) error) {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			if err := answer(r); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	handle(control.SetImages, func(r *http.Request) error {
		var images control.Images
		if err := json.NewDecoder(r.Body).Decode(&images); err != nil {
			return err
		}
		return s.offer(r.Context(), func() { s.own = images })
	})
	handle(control.AddImages, func(r *http.Request) error {
		var images image.Set
		if err := json.NewDecoder(r.Body).Decode(&images); err != nil {
			return err
		}
		return s.offer(r.Context(), func() { s.lent = s.lent.With(images) })
	})
	handle(control.SetStubs, func(r *http.Request) error {
		var stubs config.Stubs
		if err := json.NewDecoder(r.Body).Decode(&stubs); err != nil {
			return err
		}
		return s.offer(r.Context(), func() { s.stubs = stubs })
	})
	mux.HandleFunc(control.UsedStubs, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(s.feed.UsedStubs())
	})
	handle(control.StartCertManager, func(r *http.Request) error { return s.certManager.start(r.Context()) })
	handle(control.StopCertManager, func(*http.Request) error {
		s.certManager.stop()
		return nil
	})
	mux.HandleFunc(control.Stop, func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		s.end(errStopped)
		select {} // the answer ends with the process
	})
	return mux
}

// offer gives the nodes the images, after a change to them.
func (s *supervisor) offer(ctx context.Context, change func()) error {
	s.imagesMu.Lock()
	defer s.imagesMu.Unlock()
	change()
	all := s.own.Built.With(s.lent)
	s.feed.Offer(all, s.own.Mirrors)
	stubs := slices.Clone(s.stubs)
	for _, lent := range s.lent {
		stubs = append(stubs, config.Stub{Name: lent.Name, Exempt: true, Built: true})
	}
	s.feed.SetStubs(stubs)
	return s.store.Hold(ctx, all)
}
