package registrytest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"time"
)

// Fault answers a request in place of next, which would answer it properly.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Request is what a Proxy has noted of one.
type Request struct {
	// Line is the method and the path. Patterns are regular expressions for it.
	Line   string
	Header http.Header
	At     time.Time
}

// Proxy notes requests, and puts faults in the way of some.
type Proxy struct {
	mu    sync.Mutex
	rules []*rule
	seen  []Request
}

type rule struct {
	pattern *regexp.Regexp
	faults  []Fault
	repeats bool
}

// Inject makes the next requests that match a pattern meet the faults, one each.
func (p *Proxy) Inject(pattern string, faults ...Fault) {
	p.add(&rule{pattern: regexp.MustCompile(pattern), faults: faults})
}

// Always makes all requests that match a pattern meet a fault.
func (p *Proxy) Always(pattern string, fault Fault) {
	p.add(&rule{pattern: regexp.MustCompile(pattern), faults: []Fault{fault}, repeats: true})
}

func (p *Proxy) add(r *rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, r)
}

// Reset forgets all requests and faults. It returns the patterns of the injected faults that no request has met.
func (p *Proxy) Reset() (unmet []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.rules {
		if !r.repeats && len(r.faults) > 0 {
			unmet = append(unmet, r.pattern.String())
		}
	}
	p.rules, p.seen = nil, nil
	return unmet
}

// Seen returns the requests that match a pattern.
func (p *Proxy) Seen(pattern string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(p.seen), func(r Request) bool { return !wanted.MatchString(r.Line) })
}

// Wrap puts the proxy in front of a server.
func (p *Proxy) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.faultFor(r)(w, r, next) })
}

func (p *Proxy) faultFor(request *http.Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := request.Method + " " + request.URL.Path
	p.seen = append(p.seen, Request{Line: line, Header: request.Header.Clone(), At: time.Now()})
	for _, r := range p.rules {
		if len(r.faults) == 0 || !r.pattern.MatchString(line) {
			continue
		}
		fault := r.faults[0]
		if !r.repeats {
			r.faults = r.faults[1:]
		}
		return fault
	}
	return Pass
}

// Pass is no fault.
func Pass(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

// Drop hangs up without an answer.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// Refuse answers with a status, and a message in a registry's format.
func Refuse(status int, message string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"errors": [{"code": "UNKNOWN", "message": %q}]}`, message)
	}
}

// Throttle answers 429, and asks for a wait in seconds.
func Throttle(wait time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		w.Header().Set("Retry-After", fmt.Sprint(int(wait.Seconds())))
		Refuse(http.StatusTooManyRequests, "slow down")(w, r, next)
	}
}

// ThrottleByDate answers 429, and asks for a wait until a date. Its clock is an hour behind.
func ThrottleByDate(wait time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		now := time.Now().Add(-time.Hour).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		w.Header().Set("Retry-After", now.Add(wait).Format(http.TimeFormat))
		Refuse(http.StatusTooManyRequests, "slow down")(w, r, next)
	}
}

// Cut hangs up after so many bytes of a longer answer.
func Cut(size int) Fault { return after(size, Drop) }

// Stall falls silent after so many bytes of a longer answer.
func Stall(size int) Fault { return after(size, Hang) }

func after(size int, then Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := writeHeader(w, r, next)
		send(w, body[:min(size, len(body))])
		if size < len(body) {
			then(w, r, next)
		}
	}
}

// Corrupt changes the byte in the middle of the answer.
func Corrupt(w http.ResponseWriter, r *http.Request, next http.Handler) {
	body := writeHeader(w, r, next)
	body[len(body)/2] ^= 0x01
	send(w, body)
}

// Trickle sends the answer in pieces of a size, with a pause before each.
func Trickle(size int, pause time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		for piece := range slices.Chunk(writeHeader(w, r, next), size) {
			time.Sleep(pause)
			send(w, piece)
		}
	}
}

// IgnoreRange sends a whole blob, whatever part was asked for.
func IgnoreRange(w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Del("Range")
	next.ServeHTTP(w, r)
}

// writeHeader passes on the header of the proper answer, and returns its body.
func writeHeader(w http.ResponseWriter, r *http.Request, next http.Handler) []byte {
	proper := httptest.NewRecorder()
	next.ServeHTTP(proper, r)
	maps.Copy(w.Header(), proper.Header())
	w.WriteHeader(proper.Code)
	return proper.Body.Bytes()
}

func send(w http.ResponseWriter, data []byte) {
	_, _ = w.Write(data)
	_ = http.NewResponseController(w).Flush()
}
