package simulator

import (
	"crypto/rand"
	"net/http"
)

const (
	loginCall     = "login"
	sessionCookie = "JSESSIONID"
	xsrfHeader    = "X-Xsrf-Token"
)

// ExpireSessions ends every session.
func (s *Simulator) ExpireSessions() {
	s.update(func() { clear(s.sessions) })
}

func (s *Simulator) createSession(c *call) reply {
	if !s.isUser(c.PostForm.Get("j_username"), c.PostForm.Get("j_password")) {
		return refuse(http.StatusForbidden, "The user name or password is wrong")
	}
	cookie := http.Cookie{Name: sessionCookie, Value: rand.Text(), Path: "/", Secure: true, HttpOnly: true}
	s.sessions[cookie.Value] = rand.Text()
	return reply{status: http.StatusOK, header: http.Header{"Set-Cookie": {cookie.String()}, xsrfHeader: {s.sessions[cookie.Value]}}}
}

func (s *Simulator) authenticated(r *http.Request) bool {
	if username, password, ok := r.BasicAuth(); ok {
		return s.isUser(username, password)
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		token, open := s.sessions[cookie.Value]
		return open && token == r.Header.Get(xsrfHeader)
	}
	return s.login.Token != "" && r.Header.Get("Authorization") == "Bearer "+s.login.Token
}

func (s *Simulator) isUser(username, password string) bool {
	return password != "" && username == s.login.Username && password == s.login.Password
}
