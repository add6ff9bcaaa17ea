package nsx

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// APIError is a refusal by NSX.
type APIError struct {
	Status  int    `json:"-"`
	Code    int    `json:"error_code"`
	Message string `json:"error_message"`
	// Related are the errors that led to this one.
	Related []APIError `json:"related_errors"`

	retryAfter time.Duration
}

func newAPIError(response *http.Response, body []byte) *APIError {
	refusal := &APIError{Status: response.StatusCode}
	// A load balancer in front of NSX answers in HTML; then the status is all there is.
	_ = json.Unmarshal(body, refusal)
	retryAfter := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(retryAfter, 10, 31); err == nil {
		refusal.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		refusal.retryAfter = time.Until(date)
	}
	return refusal
}

func (e *APIError) Error() string {
	text := fmt.Sprintf("NSX answered %d %s", e.Status, http.StatusText(e.Status))
	if e.Message != "" {
		text += fmt.Sprintf(": %s (error %d)", e.Message, e.Code)
	}
	return text
}

// Unwrap hands Retry-After to the retry loop.
func (e *APIError) Unwrap() error {
	if e.retryAfter <= 0 {
		return nil
	}
	return &backoff.RetryAfterError{Duration: e.retryAfter}
}

// staleCodes are the error codes with which NSX reports a stale revision under another status than 409 or 412.
var staleCodes = map[int][]int{
	http.StatusBadRequest: {100148, 500087, 500232},
	http.StatusNotFound:   {500090},
}

// IsNotFound reports whether NSX has no such object.
func IsNotFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

// IsStale reports whether a write failed because the object changed, or went, since it was read.
func IsStale(err error) bool {
	refusal, ok := errors.AsType[*APIError](err)
	if !ok {
		return false
	}
	hasStaleCode := func(e APIError) bool { return slices.Contains(staleCodes[refusal.Status], e.Code) }
	return hasStatus(err, http.StatusConflict, http.StatusPreconditionFailed) ||
		hasStaleCode(*refusal) || slices.ContainsFunc(refusal.Related, hasStaleCode)
}

func hasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*APIError](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// UnreachableError means that a manager gave no answer.
type UnreachableError struct {
	Manager string
	Err     error

	maybeDelivered bool
}

// Error leaves out Err's text, whose ports and times differ on every try and
// would have each retry rewrite an account's status.
func (e *UnreachableError) Error() string {
	cause := "the connection failed"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](e.Err); ok {
		cause = "its certificate is not trusted; check the CA, the host name and the expiry date"
	} else if _, ok := errors.AsType[*net.DNSError](e.Err); ok {
		cause = "its name does not resolve"
	} else if os.IsTimeout(e.Err) {
		cause = "it did not answer in time"
	}
	return fmt.Sprintf("NSX Manager %s is unreachable: %s", e.Manager, cause)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// outage holds the failure of every manager.
type outage []error

func (o outage) Error() string   { return strings.ReplaceAll(errors.Join(o...).Error(), "\n", "; ") }
func (o outage) Unwrap() []error { return o }
