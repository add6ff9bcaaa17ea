package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	downloadTries   = 3
	downloadTimeout = time.Minute
)

// IsURL reports whether a file's name is an address instead.
func IsURL(name string) bool { return strings.Contains(name, "://") }

// ParseURL checks an address that the user wrote at a place.
func ParseURL(address string, at Position) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || !isDownloadable(parsed) {
		return nil, Errorf(at, "a URL must be of the form https://, http:// or file://; fetch any other with a script")
	}
	return parsed, nil
}

func isDownloadable(address *url.URL) bool {
	if address.Scheme == "http" || address.Scheme == "https" {
		return address.Host != ""
	}
	return address.Scheme == "file"
}

// Redacted returns an address without its login and query, for messages.
func Redacted(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// ErrUnreachable marks a failure of the network or of the server's health.
var ErrUnreachable = errors.New("it cannot be reached")

// ReadURL is ReadYAML for an address.
func (r Reader) ReadURL(ctx context.Context, address *url.URL) ([]Node, error) {
	data, err := Download(ctx, address)
	if err != nil {
		return nil, err
	}
	return r.ParseYAML(Redacted(address), data)
}

// Download returns what is at an address, up to the limit for a file.
func Download(ctx context.Context, address *url.URL) ([]byte, error) {
	if address.Scheme == "file" {
		return readFile(address.Path)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	for try := 1; ; try++ {
		data, retryable, err := download(ctx, address)
		switch {
		case len(data) > maxFileSize:
			return nil, tooLarge(Redacted(address))
		case err == nil:
			return data, nil
		case !retryable:
			return nil, fmt.Errorf("cannot download %s: %w", Redacted(address), err)
		case try == downloadTries:
			return nil, fmt.Errorf("cannot download %s: %w: %w", Redacted(address), ErrUnreachable, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try) * 250 * time.Millisecond):
		}
	}
}

func download(ctx context.Context, address *url.URL) (data []byte, retryable bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, false, errors.Unwrap(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, true, errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if code := response.StatusCode; code != http.StatusOK {
		return nil, code >= http.StatusInternalServerError || code == http.StatusTooManyRequests, errors.New(response.Status)
	}
	data, err = io.ReadAll(io.LimitReader(response.Body, maxFileSize+1))
	return data, true, err
}
