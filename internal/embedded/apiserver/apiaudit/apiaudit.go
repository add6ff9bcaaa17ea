// Package apiaudit records the API server's requests: all of them for the journal, and refused
// ones in a log. The journal has what an audit log would and two things more: the permissions
// that are checked within a request, as for finalizers, and an object as it was before a write.
package apiaudit

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// Recorder keeps the journal. The API server must be wrapped with all
// of TrackRequests, Authorizer, ServeJournal and Admission.
type Recorder struct {
	client       kubernetes.Interface
	isSystemUser func(user string) bool

	permissions permissionLog
	pods        podLog
	writes      writeLog
}

// NewRecorder takes an administrator's client. The permissions of system users are not recorded.
func NewRecorder(client kubernetes.Interface, isSystemUser func(user string) bool) *Recorder {
	return &Recorder{client: client, isSystemUser: isSystemUser}
}

// requestState is what is gathered about a request until its status is known.
type requestState struct {
	userAgent string

	mu sync.Mutex
	// denied is the last authorization check, if that failed.
	denied *journal.Usage
	// mayEscalate says that the user was allowed to escalate or bind.
	mayEscalate bool
	writes      []pendingWrite
	// positions has the index in writes of each object's name.
	positions map[string]int
	// skippedWrite says that a write was not kept, because nobody was reading the journal.
	skippedWrite atomic.Bool
}

type requestStateKey struct{}

// stateOf returns a state that nobody reads if ctx is not a request's.
func stateOf(ctx context.Context) *requestState {
	if state, found := ctx.Value(requestStateKey{}).(*requestState); found {
		return state
	}
	return &requestState{}
}

// WriteBy returns a write that has only the user and the agent of a request.
func WriteBy(ctx context.Context) journal.Write {
	// What the server writes for itself has no user.
	write := journal.Write{User: user.APIServerUser, Agent: agentOf(stateOf(ctx).userAgent)}
	if who, known := request.UserFrom(ctx); known {
		write.User = who.GetName()
	}
	return write
}

// TrackRequests returns next, with the outcome of each request recorded. It belongs outside the server's filters.
func (r *Recorder) TrackRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		state := &requestState{userAgent: in.UserAgent()}
		watched := &statusWriter{ResponseWriter: out, onStatus: func(status int) { r.finish(in, state, status) }}
		next.ServeHTTP(responsewriter.WrapForHTTP1Or2(watched), in.WithContext(context.WithValue(in.Context(), requestStateKey{}, state)))
	})
}

// finish runs before the client has its answer, so the journal never lags behind what a client knows.
func (r *Recorder) finish(in *http.Request, state *requestState, status int) {
	state.mu.Lock()
	defer state.mu.Unlock()
	if status == http.StatusForbidden && state.denied != nil {
		r.permissions.add(*state.denied)
	}
	if status >= http.StatusMultipleChoices {
		return
	}
	if state.skippedWrite.Load() {
		r.writes.skipUnlessWanted()
	}
	for _, write := range state.writes {
		if !state.mayEscalate && !r.isSystemUser(write.User) {
			r.recordGrantedPermissions(in.Context(), write)
		}
		if write.dryRun {
			continue
		}
		write.Time, write.Agent = time.Now(), agentOf(in.UserAgent())
		r.writes.add(write)
	}
}

// agentOf returns the program that a User-Agent names, or the controller within that program.
func agentOf(header string) string {
	if parts := strings.Split(header, "/"); len(parts) > 4 {
		return parts[len(parts)-1]
	}
	program, _, _ := strings.Cut(header, "/")
	return program
}

// ServeJournal returns next, with the journal at journal.Path. It belongs behind the server's filters, which authorize its readers.
func (r *Recorder) ServeJournal(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if in.URL.Path != journal.Path {
			next.ServeHTTP(out, in)
			return
		}
		after, _ := strconv.Atoi(in.FormValue("after")) // Without it, all that is kept is returned.
		page := r.writes.page(after)
		switch in.FormValue("with") {
		case journal.WithPods:
			page.Pods = r.pods.all()
		case journal.WithPermissions:
			page.Permissions = r.permissions.all()
		}
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(page)
	})
}

type statusWriter struct {
	http.ResponseWriter
	onStatus func(status int)
	once     sync.Once
}

func (s *statusWriter) Unwrap() http.ResponseWriter { return s.ResponseWriter }

func (s *statusWriter) WriteHeader(status int) {
	s.once.Do(func() { s.onStatus(status) })
	s.ResponseWriter.WriteHeader(status)
}
