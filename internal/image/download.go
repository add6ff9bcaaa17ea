package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// download reads a blob, and goes on from where it was when the connection breaks. The library cannot
// do that. The caller verifies the content.
type download struct {
	ctx  context.Context
	from *registry
	blob v1.Descriptor

	body          io.ReadCloser
	offset        int64
	refusesRanges bool
	err           error
}

// storageError is a refusal by a server that a registry has redirected to. The user's login has no part in it.
type storageError struct{ error }

func (e *storageError) Unwrap() error { return e.error }

// Read starts to count attempts anew each time, so a download goes on for as long as it gets further.
func (d *download) Read(p []byte) (n int, err error) {
	switch {
	case d.err != nil:
		return 0, d.err
	case d.offset >= d.blob.Size:
		return 0, io.EOF
	}
	d.err = d.from.retry(d.ctx, func() error {
		n, err = d.readOnce(p[:min(int64(len(p)), d.blob.Size-d.offset)])
		return err
	})
	return n, d.err
}

func (d *download) readOnce(p []byte) (int, error) {
	if d.body == nil {
		if err := d.open(); err != nil {
			_ = d.Close()
			return 0, err
		}
	}
	n, err := d.body.Read(p)
	d.offset += int64(n)
	if err != nil {
		_ = d.Close()
	}
	if n > 0 {
		return n, nil
	}
	return 0, unexpectedEnd(err)
}

func unexpectedEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return &networkError{err: io.ErrUnexpectedEOF, brokeOff: true}
	}
	return err
}

// open leaves d.body at d.offset. It asks the registry each time, since a token or a redirect may have expired.
func (d *download) open() error {
	response, err := d.request()
	if err != nil {
		return err
	}
	d.body = response.Body
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		_, err := io.CopyN(io.Discard, d.body, d.offset)
		return unexpectedEnd(err)
	case status == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.offset)):
		return nil
	case status == http.StatusPartialContent, status == http.StatusRequestedRangeNotSatisfiable:
		d.refusesRanges = true
		return unexpectedEnd(io.EOF)
	case isDenied(status) && response.Request.URL.Host != d.from.host():
		return &storageError{transport.CheckError(response)}
	}
	return transport.CheckError(response)
}

func (d *download) request() (*http.Response, error) {
	repository := d.from.ref.Context()
	address := fmt.Sprintf("%s://%s/v2/%s/blobs/%s", repository.Scheme(), d.from.host(), repository.RepositoryStr(), d.blob.Digest)
	request, err := http.NewRequestWithContext(d.ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	if d.offset > 0 && !d.refusesRanges {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", d.offset, d.blob.Size-1))
	}
	// The transport adds credentials only for the registry's own host and port.
	client := http.Client{Transport: d.from.authorized, CheckRedirect: refusePrivateRedirect}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The address may have a signature in it.
	}
	return response, err
}

// refusePrivateRedirect keeps a registry from aiming our requests at the local network, as the library does for its own.
func refusePrivateRedirect(request *http.Request, via []*http.Request) error {
	host := request.URL.Hostname()
	address, _ := netip.ParseAddr(host)
	address = address.Unmap()
	isPrivate := address.IsValid() && (address.IsPrivate() || !address.IsGlobalUnicast())
	if isPrivate && host != via[0].URL.Hostname() {
		return fmt.Errorf("it redirects to %s, which is a private or link-local address", host)
	}
	return nil
}

func (d *download) Close() error {
	if d.body == nil {
		return nil
	}
	body := d.body
	d.body = nil
	return body.Close()
}
