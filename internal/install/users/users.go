// Package users gives a project's limited users their credentials and roles.
package users

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Credential is what seatrial stores of a user between runs.
type Credential struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// Kubeconfig holds this user alone.
	Kubeconfig string `json:"kubeconfig"`
	// Renew is the time halfway to its expiry.
	Renew time.Time `json:"renew"`
	// Token says that the user is a service account.
	Token bool `json:"token,omitempty"`
}

// Due reports whether the credential should be replaced.
func (c Credential) Due() bool { return time.Now().After(c.Renew) }

// lifetime is short since a certificate cannot be revoked.
const lifetime = 7 * 24 * time.Hour

func halfwayTo(end time.Time) time.Time { return time.Now().Add(time.Until(end) / 2) }

// Maker makes one project's users on one cluster, in three steps: Identify,
// the installing of Objects, and Complete.
type Maker struct {
	Admin *kube.Client
	// Owner tells the project from others on the cluster.
	Owner string
	Users []config.User
	Emit  event.Sink
	// Credentials are at first those of an earlier run, and after Identify one for each of Users.
	Credentials []Credential
}

// Identify gets each user a certificate, or decides on a token if the cluster signs none.
func (m *Maker) Identify(ctx context.Context) error {
	identified := make([]Credential, len(m.Users))
	group, ctx := errgroup.WithContext(ctx)
	for i, user := range m.Users {
		group.Go(func() (err error) {
			identified[i], err = m.identify(ctx, user)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	m.Credentials = identified
	return nil
}

func (m *Maker) identify(ctx context.Context, user config.User) (Credential, error) {
	for _, earlier := range m.Credentials {
		sameKind := user.Credential == "" || earlier.Token == (user.Credential == config.Token)
		if earlier.Name == user.Name && slices.Equal(earlier.Groups, user.Groups) && sameKind && !earlier.Due() {
			return earlier, nil
		}
	}
	if user.Credential != config.Token {
		signed, err := m.certify(ctx, user)
		if err == nil || ctx.Err() != nil {
			return signed, err
		}
		if user.Credential == config.Certificate {
			return signed, fmt.Errorf(`%s: %s gets no certificate: %w; remove "credential" to allow a token`, user.At, user.Name, err)
		}
		const note = `%s gets a service account's token, since %v; "credential: token" goes there at once`
		m.Emit(event.Note{Text: fmt.Sprintf(note, user.Name, err)})
	}
	if len(user.Groups) > 0 {
		m.warn(user.At, "a token carries no groups, so %s lacks what is granted to %s", user.Name, strings.Join(user.Groups, ", "))
	}
	return Credential{Name: user.Name, Groups: user.Groups, Token: true}, nil
}

// Complete issues the tokens, and returns once every role is in effect.
func (m *Maker) Complete(ctx context.Context) error {
	m.warnOfUnknownResources(ctx)
	for i, user := range m.Users {
		// A token is requested each time, since it ends with its service account.
		if m.Credentials[i].Token {
			if err := m.issueToken(ctx, &m.Credentials[i]); err != nil {
				return err
			}
		}
		if err := m.awaitRoles(ctx, user, m.Credentials[i]); err != nil {
			return err
		}
	}
	return nil
}

func (m *Maker) issueToken(ctx context.Context, credential *Credential) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))}}
	accounts := m.Admin.Typed.CoreV1().ServiceAccounts(accountsNamespace(m.Owner))
	issued, err := accounts.CreateToken(ctx, accountName(credential.Name), request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("cannot get a token for %s: %w", credential.Name, err)
	}
	kubeconfig, err := m.Admin.KubeconfigFor(credential.Name, &clientcmdapi.AuthInfo{Token: issued.Status.Token})
	if err != nil {
		return err
	}
	credential.Kubeconfig = string(kubeconfig)
	credential.Renew = halfwayTo(issued.Status.ExpirationTimestamp.Time)
	return nil
}

func (m *Maker) warn(at input.Position, format string, args ...any) {
	m.Emit(event.Warning{Text: fmt.Sprintf(format, args...), File: input.Display(at.File), Line: at.Line})
}
