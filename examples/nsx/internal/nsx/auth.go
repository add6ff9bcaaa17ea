package nsx

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
)

// Authenticator is a way to log in: Bearer, Basic or Session. Each reads its
// files again whenever NSX refuses the last login, so a changed Secret needs no restart.
type Authenticator interface {
	logIn(ctx context.Context, m *manager) (http.Header, error)
}

// Bearer sends the file "token".
type Bearer struct{ Files fs.FS }

// Basic sends the files "username" and "password" with every request.
type Basic struct{ Files fs.FS }

// Session trades the files "username" and "password" for a cookie.
type Session struct{ Files fs.FS }

func (b Bearer) logIn(context.Context, *manager) (http.Header, error) {
	token, err := readCredential(b.Files, "token")
	if err != nil {
		return nil, err
	}
	return http.Header{"Authorization": {"Bearer " + token}}, nil
}

func (b Basic) logIn(context.Context, *manager) (http.Header, error) {
	username, password, err := readUser(b.Files)
	if err != nil {
		return nil, err
	}
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))}}, nil
}

func (s Session) logIn(ctx context.Context, m *manager) (http.Header, error) {
	username, password, err := readUser(s.Files)
	if err != nil {
		return nil, err
	}
	form := url.Values{"j_username": {username}, "j_password": {password}}
	answer, _, err := m.exchange(ctx,
		request{method: http.MethodPost, target: "/api/session/create", body: []byte(form.Encode())},
		http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
	if err != nil {
		if refusal, ok := errors.AsType[*APIError](err); ok {
			refusal.Message = "" // It may quote the form, and errors end up in status.
		}
		if unreachable, ok := errors.AsType[*UnreachableError](err); ok {
			unreachable.maybeDelivered = false // The call that needed this login was never sent.
			// Worded as for any call, so that a status does not depend on whether there was a session.
			return nil, err
		}
		return nil, fmt.Errorf("logging in: %w", err)
	}
	var cookies []string
	for _, cookie := range (&http.Response{Header: answer}).Cookies() {
		cookies = append(cookies, cookie.Name+"="+cookie.Value)
	}
	token := answer.Get("X-XSRF-TOKEN")
	if len(cookies) == 0 || token == "" {
		return nil, fmt.Errorf("logging in: %s sent no cookie or no X-XSRF-TOKEN; try Basic authentication", m.address)
	}
	return http.Header{"Cookie": {strings.Join(cookies, "; ")}, "X-Xsrf-Token": {token}}, nil
}

func readUser(files fs.FS) (username, password string, err error) {
	if username, err = readCredential(files, "username"); err != nil {
		return "", "", err
	}
	password, err = readCredential(files, "password")
	return username, password, err
}

func readCredential(files fs.FS, name string) (string, error) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return "", fmt.Errorf("the operator's login for NSX lacks its %s: %w", name, err)
	}
	return strings.TrimRight(string(content), "\r\n"), nil
}
