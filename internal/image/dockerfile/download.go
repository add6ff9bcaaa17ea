package dockerfile

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// downloadTimeout only bounds a hang.
const downloadTimeout = 15 * time.Minute

func isURL(source string) bool {
	return strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://")
}

// download returns the one item that a URL stands for.
func (b *builder) download(ctx context.Context, plan *copyPlan, written string) ([]item, error) {
	address, err := input.ParseURL(written, input.Position{})
	if err != nil {
		return nil, mistakef("the URL is not valid")
	}
	ctx, cancel := loadaware.WithTimeoutCause(ctx, downloadTimeout, fmt.Errorf("it took more than %s", downloadTimeout))
	defer cancel()
	var blob v1.Hash
	if plan.add.Checksum != "" {
		blob, err = b.downloadPinned(ctx, address, plan.add.Checksum)
	} else {
		blob, err = b.downloadLatest(ctx, address)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot download %s: %w", input.Redacted(address), err)
	}
	stored := b.store.Path(blob)
	info, err := os.Stat(stored)
	if err != nil {
		return nil, err
	}
	name := path.Base(path.Join("/", address.Path))
	if name == "/" {
		name = "__unnamed__" // as in Docker
	}
	return []item{{name: name, file: &file{
		header: tar.Header{Typeflag: tar.TypeReg, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()},
		open:   func() (io.ReadCloser, error) { return os.Open(stored) },
	}}}, nil
}

// downloadPinned needs the network only once.
func (b *builder) downloadPinned(ctx context.Context, address *url.URL, checksum string) (v1.Hash, error) {
	blob, _, err := b.store.Step(ctx, "download "+checksum, b.NoCache, func(w io.Writer) error {
		response, err := get(ctx, address)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		sum := sha256.New()
		if _, err := io.Copy(io.MultiWriter(w, sum), response.Body); err != nil {
			return err
		}
		if got := fmt.Sprintf("sha256:%x", sum.Sum(nil)); got != checksum {
			return mistakef("its checksum is %s, not %s; it has changed, or the checksum is wrong", got, checksum)
		}
		return nil
	})
	return blob, err
}

// downloadLatest reads no more than the headers, if they name a version that the store has.
func (b *builder) downloadLatest(ctx context.Context, address *url.URL) (v1.Hash, error) {
	response, err := get(ctx, address)
	if err != nil {
		return v1.Hash{}, err
	}
	defer func() { _ = response.Body.Close() }()
	version := response.Header.Get("ETag")
	blob, _, err := b.store.Step(ctx, fmt.Sprintf("download %q %q", address, version), b.NoCache || version == "", func(w io.Writer) error {
		_, err := io.Copy(w, response.Body)
		return err
	})
	return blob, err
}

func get(ctx context.Context, address *url.URL) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	// Otherwise Go would decompress a .tar.gz that the server labels as encoded.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		err = errors.Unwrap(err) // The wrapper has the whole address.
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New(response.Status), response.Body.Close())
	}
	return response, nil
}
