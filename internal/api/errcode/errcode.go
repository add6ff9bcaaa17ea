// Package errcode has the errors that one process must recognise in another's
// answer. They travel with a code, so that nobody has to parse their text.
package errcode

import "errors"

// Code is a kind of error.
type Code string

// The codes. A process may be older than the one that talks to it, so none is ever renamed.
const (
	// ProcessExited means that the process at the other end of a link is gone.
	ProcessExited Code = "ProcessExited"
	// InvalidSetting means that the cluster refused the value of a key of seatrial.yaml.
	InvalidSetting Code = "InvalidSetting"
)

// Error is an error as it is sent between processes. Its Code may be empty.
type Error struct {
	Code Code `json:"code,omitempty"`
	// Key is the key under "cluster" that an InvalidSetting is about.
	Key     string `json:"key,omitempty"`
	Message string `json:"error,omitempty"`
}

func (e *Error) Error() string {
	if e.Key != "" {
		return e.Key + ": " + e.Message
	}
	return e.Message
}

// Setting returns the error for a key under "cluster" whose value is wrong.
func Setting(key string, problem error) error {
	return &Error{Code: InvalidSetting, Key: key, Message: problem.Error()}
}

// From returns err in the form in which it is sent. An InvalidSetting loses what was
// wrapped around it, since the user needs only the key and the problem.
func From(err error) *Error {
	coded, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Message: err.Error()}
	}
	if coded.Code == InvalidSetting {
		return coded
	}
	return &Error{Code: coded.Code, Message: err.Error()}
}
