// Package apiaudit keeps the API server's journal. It sees what an audit log would
// and two things more: the rights that are checked within a request, as for
// finalizers, and the object as it was before a write.
package apiaudit

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/endpoints/responsewriter"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/journal"
)

// Witness joins the API server at its authorizer, its admission and its filters.
type Witness struct {
	// IsOwn tells the cluster's own users, whose rights are of no interest.
	IsOwn func(user string) bool
	// Client is an administrator's.
	Client kubernetes.Interface

	rights rights
	writes writes
}

// request is what is gathered until its status is known.
type request struct {
	mu sync.Mutex
	// denied is the last check, if that failed.
	denied *journal.Usage
	// mayGrant says that the user may escalate or bind.
	mayGrant bool
	pending  []pendingWrite
}

type requestKey struct{}

func requestOf(ctx context.Context) *request {
	found, _ := ctx.Value(requestKey{}).(*request)
	return cmp.Or(found, &request{})
}

// Filter serves the journal behind the server's own filters, and follows each request around them.
func (w *Witness) Filter(config *server.Config) {
	build := config.BuildHandlerChainFunc
	config.BuildHandlerChainFunc = func(api http.Handler, config *server.Config) http.Handler {
		chain := build(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
			if in.URL.Path == journal.Path {
				w.serve(out, in)
			} else {
				api.ServeHTTP(out, in)
			}
		}), config)
		return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
			r := &request{}
			watched := &statusWriter{ResponseWriter: out, answered: func(status int) { w.finish(in, r, status) }}
			chain.ServeHTTP(responsewriter.WrapForHTTP1Or2(watched), in.WithContext(context.WithValue(in.Context(), requestKey{}, r)))
		})
	}
}

// finish runs before the client has its answer, so the journal never lags behind what a client knows.
func (w *Witness) finish(in *http.Request, r *request, status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if status == http.StatusForbidden && r.denied != nil {
		w.rights.add(*r.denied)
	}
	if status >= http.StatusMultipleChoices {
		return
	}
	for _, write := range r.pending {
		if !r.mayGrant && !w.IsOwn(write.User) {
			w.useGrantedRights(in.Context(), write)
		}
		if write.Time, write.Agent = time.Now(), agentOf(in.UserAgent()); !write.dryRun {
			w.writes.add(write)
		}
	}
}

// agentOf keeps the program's name, or that of a controller within it.
func agentOf(header string) string {
	if parts := strings.Split(header, "/"); len(parts) > 4 {
		return parts[len(parts)-1]
	}
	program, _, _ := strings.Cut(header, "/")
	return program
}

func (w *Witness) serve(out http.ResponseWriter, in *http.Request) {
	after, _ := strconv.Atoi(in.FormValue("after"))
	page := w.writes.page(after)
	switch in.FormValue("with") {
	case "pods":
		page.Pods = w.rights.activities()
	case "rights":
		page.Rights = w.rights.all()
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(page)
}

type statusWriter struct {
	http.ResponseWriter
	answered func(status int)
	once     sync.Once
}

func (s *statusWriter) Unwrap() http.ResponseWriter { return s.ResponseWriter }

func (s *statusWriter) WriteHeader(status int) {
	s.once.Do(func() { s.answered(status) })
	s.ResponseWriter.WriteHeader(status)
}
