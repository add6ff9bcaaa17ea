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
	downloadTries = 3
	downloadLimit = time.Minute
)

// IsURL reports whether a file's name is an address instead.
func IsURL(name string) bool { return strings.Contains(name, "://") }

// ParseURL checks an address that the user wrote at a place.
func ParseURL(address string, at Position) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" && (parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, Errorf(at, "a URL must be of the form https://, http:// or file://; fetch any other with a script")
	}
	return parsed, nil
}

// ReadURL is ReadYAML for an address. Messages leave out its login and query.
func ReadURL(ctx context.Context, address *url.URL) ([]Node, error) {
	if address.Scheme == "file" {
		return ReadYAML(address.Path)
	}
	shown := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	for try := 1; ; try++ {
		data, again, err := download(ctx, address)
		if err == nil {
			return ParseYAML(shown, data)
		}
		if !again || try == downloadTries {
			return nil, fmt.Errorf("cannot download %s: %w", shown, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try) * 250 * time.Millisecond):
		}
	}
}

func download(ctx context.Context, address *url.URL) (data []byte, worthRepeating bool, err error) {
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
