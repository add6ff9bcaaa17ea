package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

// Control returns the handler through which tests steer the simulator. It has no
// authentication. The parameter `account` narrows a request to one cluster name.
func (s *Simulator) Control() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, handle func(r *http.Request, account string) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			account := r.URL.Query().Get("account")
			if err := handle(r, account); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			reply{status: http.StatusOK, body: s.State(account)}.send(w)
		})
	}
	act := func(pattern string, action func(account string)) {
		route(pattern, func(_ *http.Request, account string) error { action(account); return nil })
	}
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /summary/{namespace}", func(w http.ResponseWriter, r *http.Request) {
		reply{status: http.StatusOK, body: s.Summary(r.PathValue("namespace"))}.send(w)
	})
	act("GET /state", func(string) {})
	act("POST /search/freeze", s.FreezeSearch)
	act("POST /search/refresh", s.RefreshSearch)
	act("DELETE /faults", s.ClearFaults)
	act("DELETE /objects", s.Erase)
	act("DELETE /sessions", func(string) { s.ExpireSessions() })
	route("POST /settings", withBody(func(settings Settings, _ string) error {
		s.Configure(settings)
		return nil
	}))
	route("POST /faults", withBody(func(fault Fault, account string) error {
		if fault.Status != 0 && (fault.Status < 400 || fault.Status > 599) {
			return fmt.Errorf("status is %d; want 400 to 599", fault.Status)
		}
		fault.Account = account
		s.Inject(fault)
		return nil
	}))
	route("POST /objects", withBody(func(tagsByScope map[string]string, account string) error {
		var tags []Tag
		for scope, tag := range tagsByScope {
			tags = append(tags, Tag{Scope: scope, Tag: tag})
		}
		s.Plant(account, tags)
		return nil
	}))
	route("GET /await/objects/{count}", withCount(s.AwaitObjects))
	route("GET /await/hits/{count}", withCount(s.AwaitHits))
	return mux
}

// withBody decodes strictly, so that a test's misspelled fault cannot pass for a harmless one.
func withBody[T any](handle func(body T, account string) error) func(*http.Request, string) error {
	return func(r *http.Request, account string) error {
		var body T
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			return fmt.Errorf("reading the body: %w", err)
		}
		return handle(body, account)
	}
}

func withCount(await func(ctx context.Context, account string, count int) error) func(*http.Request, string) error {
	return func(r *http.Request, account string) error {
		count, err := strconv.Atoi(r.PathValue("count"))
		if err != nil {
			return err
		}
		return await(r.Context(), account, count)
	}
}
