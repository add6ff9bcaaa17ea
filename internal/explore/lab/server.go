package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/kube"
)

// Server is the trace and the faults of a cluster's API server.
type Server struct{ Client *kube.Client }

// StartTrace takes the operator's service accounts. With none, only users' changes are traced.
func (s Server) StartTrace(ctx context.Context, accounts []string) error {
	_, err := s.call(ctx, faults.StartTrace, faults.Session{Accounts: accounts})
	return err
}

// ReadTrace returns what has happened since the last call.
func (s Server) ReadTrace(ctx context.Context) (faults.Page, error) {
	var page faults.Page
	answer, err := s.call(ctx, faults.ReadTrace, nil)
	if err != nil {
		return page, err
	}
	if err := json.Unmarshal(answer, &page); err != nil {
		return page, err
	}
	if page.Overflowed {
		return page, errors.New("objects change faster than they can be followed")
	}
	return page, nil
}

func (s Server) arm(ctx context.Context, fault faults.Fault) error {
	_, err := s.call(ctx, faults.Arm, fault)
	return err
}

func (s Server) disarm(ctx context.Context) error {
	_, err := s.call(ctx, faults.Disarm, nil)
	return err
}

func (s Server) fence(ctx context.Context, pods []string) error {
	_, err := s.call(ctx, faults.Fence, pods)
	return err
}

func (s Server) call(ctx context.Context, route string, request any) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	method, path, _ := strings.Cut(route, " ")
	answer, err := s.Client.Typed.Discovery().RESTClient().Verb(method).AbsPath(path).Body(body).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", route, err)
	}
	return answer, nil
}
