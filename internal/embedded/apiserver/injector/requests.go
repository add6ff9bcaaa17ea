package injector

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/apiaudit"
)

// backgroundGroups are asked for all the time, also by an operator that has nothing to do.
var backgroundGroups = []string{coordinationv1.GroupName, authenticationv1.GroupName, authorizationv1.GroupName}

var writeVerbs = map[string]string{
	"create": faults.Create, "update": faults.Update, "patch": faults.Update, "delete": faults.Delete, "deletecollection": faults.Delete,
}

// request is what the storage has to know of a request. The Injector's lock guards the fields that change.
type request struct {
	actor   faults.Actor
	account string
	// pod is the NAMESPACE/NAME of the pod whose token was used.
	pod string
	// verb is empty unless this is a write.
	verb                  string
	resource, subresource string
	isPatch               bool
	traced                bool
	submitted             map[string]any

	// judged has the names of the objects for which faultFor has decided, and changed of those that are recorded.
	judged, changed sets.Set[string]
	// fault is to act on this request, and fired has done so.
	fault, fired *armedFault
}

type requestKey struct{}

// requestOf returns nil for what the server does by itself.
func requestOf(ctx context.Context) *request {
	r, _ := ctx.Value(requestKey{}).(*request)
	return r
}

// Filter returns next, with the paths of package faults. It belongs behind the server's filters, which authorize their users.
func (i *Injector) Filter(next http.Handler) http.Handler {
	routes := i.routes()
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		info, hasInfo := apirequest.RequestInfoFrom(in.Context())
		who, hasUser := apirequest.UserFrom(in.Context())
		// A request passes the filters of each of the servers that it is delegated to.
		if !hasInfo || !hasUser || requestOf(in.Context()) != nil {
			next.ServeHTTP(out, in)
			return
		}
		if _, pattern := routes.Handler(in); pattern != "" && !info.IsResourceRequest {
			routes.ServeHTTP(out, in)
			return
		}
		r, fenced := i.describe(in, info, who)
		in = in.WithContext(context.WithValue(in.Context(), requestKey{}, r))
		isBackground := slices.Contains(backgroundGroups, info.APIGroup)
		switch {
		case fenced && isBackground:
			// A leader gives up its lease before it exits, and must not wait for that.
			writeError(out, apierrors.NewServiceUnavailable("this pod is being killed"))
		case fenced:
			<-in.Context().Done()
		case r.actor != faults.Operator || isBackground || !info.IsResourceRequest || info.Verb == "watch":
			next.ServeHTTP(out, in)
		default:
			i.serveOperator(next, out, in, info)
		}
	})
}

func (i *Injector) describe(in *http.Request, info *apirequest.RequestInfo, who user.Info) (r *request, fenced bool) {
	r = &request{
		actor: faults.Cluster, account: who.GetName(), pod: apiaudit.PodOf(who),
		verb: writeVerbs[info.Verb], subresource: info.Subresource, isPatch: info.Verb == "patch",
		resource: schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}.String(),
		judged:   sets.New[string](), changed: sets.New[string](),
	}
	isComponent := strings.HasPrefix(r.account, "system:") && !strings.HasPrefix(r.account, serviceaccount.ServiceAccountUsernamePrefix)
	// The built-in cert-manager has the administrator's kubeconfig.
	isCertManager := strings.HasPrefix(in.UserAgent(), "cert-manager")
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case r.pod != "" && i.accounts.Has(r.account):
		r.actor = faults.Operator
	case r.pod == "" && !isComponent && !isCertManager:
		r.actor = faults.User
	}
	r.traced = i.tracing && (len(i.accounts) > 0 || r.actor == faults.User) && info.APIGroup != coordinationv1.GroupName
	return r, i.fenced.Has(r.pod)
}

func (i *Injector) serveOperator(next http.Handler, out http.ResponseWriter, in *http.Request, info *apirequest.RequestInfo) {
	r := requestOf(in.Context())
	i.countRequests(1)
	answer := &answerWriter{ResponseWriter: out}
	answer.onStatus = func(status int) {
		fired := i.firedOn(r)
		if status >= http.StatusBadRequest && r.verb != "" {
			change := faults.Change{Actor: r.actor, Verb: r.verb, Resource: r.resource, Subresource: r.subresource, Name: info.Name}
			change.Refusal, change.Fault = status, fired.typeOrNone()
			i.record(change)
			return
		}
		answer.replaced = holdAnswer(in.Context(), out, fired, i.countRequests)
	}
	defer i.countRequests(-1)
	next.ServeHTTP(responsewriter.WrapForHTTP1Or2(answer), in)
}

// holdAnswer does what a fault has to do after the write, and reports whether it has answered in the server's place.
func holdAnswer(ctx context.Context, out http.ResponseWriter, fault *armedFault, countRequests func(int)) bool {
	// A request that is held is no sign that the operator is at work.
	countRequests(-1)
	defer countRequests(1)
	switch fault.typeOrNone() {
	case faults.Kill:
		<-ctx.Done()
		return true
	case faults.Pause:
		select {
		case <-fault.disarmed:
		case <-ctx.Done():
		}
	case faults.Timeout:
		out.Header().Del("Content-Encoding")
		writeError(out, apierrors.NewTimeoutError("request did not complete within the allotted time", 0))
		return true
	}
	return false
}

func (f *armedFault) typeOrNone() faults.Type {
	if f == nil {
		return ""
	}
	return f.Type
}

func (i *Injector) firedOn(r *request) *armedFault {
	i.mu.Lock()
	defer i.mu.Unlock()
	return r.fired
}

func (i *Injector) countRequests(more int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.underWay += more
	i.lastEnded = time.Now()
}

func writeError(out http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(int(status.Code))
	_ = json.NewEncoder(out).Encode(status)
}

// answerWriter calls onStatus before anything is sent, which may then replace the answer.
type answerWriter struct {
	http.ResponseWriter
	onStatus          func(status int)
	started, replaced bool
}

func (a *answerWriter) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answerWriter) WriteHeader(status int) {
	if !a.started {
		a.started = true
		a.onStatus(status)
	}
	if !a.replaced {
		a.ResponseWriter.WriteHeader(status)
	}
}

func (a *answerWriter) Write(data []byte) (int, error) {
	if a.replaced {
		return len(data), nil
	}
	return a.ResponseWriter.Write(data)
}
