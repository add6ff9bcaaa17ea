package kind

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/shim"
)

// The shim and the Server are one binary, so what they say to each other may change freely.

const socket = "kind.sock"

// route is a request to the Server, with the types of its body and of its answer.
type route[Request, Answer any] string

const (
	createRoute route[layout, description]     = "/create"
	listRoute   route[struct{}, []description] = "/list"
	// deleteRoute takes a name, and answers whether there was such a cluster.
	deleteRoute route[string, bool]   = "/delete"
	loadRoute   route[load, struct{}] = "/load"
)

// layout is a cluster that kind is asked for.
type layout struct {
	Name string
	// Version is empty if no node image is named.
	Version        string
	Nodes          []config.Node
	FeatureGates   map[string]bool
	APIServerFlags []string
}

// description is a cluster that kind has created.
type description struct {
	Name, Kubernetes    string
	Nodes, Components   []string
	Kubeconfig, LogFile string
}

// load asks for images on a cluster's nodes.
type load struct {
	Cluster string
	// Images with no ID are those that docker does not have.
	Images imageset.Set
	Nodes  []string
}

func (r route[Request, Answer]) handle(mux *http.ServeMux, handle func(context.Context, Request) (Answer, error)) {
	mux.HandleFunc(string(r), func(w http.ResponseWriter, incoming *http.Request) {
		// Only once the body has been read to its end does the context end with the connection.
		body, _ := io.ReadAll(incoming.Body)
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := handle(incoming.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(answer) // It fails only if the shim has gone.
	})
}

func (r route[Request, Answer]) call(ctx context.Context, session shim.Session, request Request) (Answer, error) {
	var answer Answer
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://seatrial"+string(r), bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := control.Client(session.Dir, socket).Transport.RoundTrip(outgoing)
	if err != nil {
		err = fmt.Errorf("the seatrial that started this command has ended: %w", err)
		return answer, cmp.Or(ctx.Err(), err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		return answer, errors.New(strings.TrimSpace(string(message)))
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}
