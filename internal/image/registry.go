package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// registry is one place to pull an image from.
type registry struct {
	ref      name.Reference
	login    *authn.AuthConfig
	isOrigin bool

	busy retryAfter
	// credentialsErr is why the user's own login could not be read.
	credentialsErr error
}

// credentials does without a login that cannot be read, since a public image needs none.
func (r *registry) credentials(ctx context.Context) authn.Authenticator {
	if r.login != nil {
		return authn.FromConfig(*r.login)
	}
	found, err := authn.Resolve(ctx, authn.DefaultKeychain, r.ref.Context())
	if r.credentialsErr = err; err != nil {
		return authn.Anonymous
	}
	return found
}

func (r *registry) options(ctx context.Context) []remote.Option {
	// Retries are ours, since the library's do not cover a layer that breaks off.
	never := remote.WithRetryPredicate(func(error) bool { return false })
	return []remote.Option{
		remote.WithContext(ctx), remote.WithAuth(r.credentials(ctx)), remote.WithTransport(&r.busy),
		never, remote.WithRetryBackoff(remote.Backoff{Steps: 1}), remote.WithUserAgent("seatrial"),
	}
}

// currentDigest asks with HEAD, which rate limits do not count.
func (r *registry) currentDigest(ctx context.Context) (v1.Hash, error) {
	ctx, cancel := context.WithTimeout(ctx, freshnessLimit)
	defer cancel()
	head, err := remote.Head(r.ref, r.options(ctx)...)
	if err != nil {
		return v1.Hash{}, err
	}
	return head.Digest, nil
}

func (r *registry) find(ctx context.Context, on platform) (manifest v1.Hash, found foreign, err error) {
	described, err := remote.Get(r.ref, r.options(ctx)...)
	if err != nil {
		return manifest, found, err
	}
	image, err := imageOf(described, on)
	if err != nil {
		return manifest, found, err
	}
	layers, err := image.Layers()
	if err != nil {
		return manifest, found, err
	}
	for _, layer := range layers {
		found.layers = append(found.layers, layer.Compressed)
	}
	found.config, err = image.RawConfigFile()
	return described.Digest, found, err
}

func imageOf(described *remote.Descriptor, on platform) (v1.Image, error) {
	if !described.MediaType.IsIndex() {
		return described.Image()
	}
	index, err := described.ImageIndex()
	if err != nil {
		return nil, err
	}
	list, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	entries, err := on.choose(list.Manifests)
	if err != nil {
		return nil, err
	}
	return index.Image(entries[0].Digest)
}

// unreachable reports whether an error lies with the network or the registry's
// health, and not with the request.
func unreachable(err error) bool {
	if answer, isAnswer := errors.AsType[*transport.Error](err); isAnswer {
		return answer.StatusCode >= http.StatusInternalServerError || answer.StatusCode == http.StatusTooManyRequests || answer.StatusCode == http.StatusRequestTimeout
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return !errors.Is(err, errDiskFull) && (isNetwork || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded))
}

func (r *registry) explain(err error) string {
	host := r.ref.Context().RegistryStr()
	answer, isAnswer := errors.AsType[*transport.Error](err)
	denied := isAnswer && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden)
	switch {
	case !r.isOrigin && isAnswer:
		return fmt.Sprintf("the mirror %s answered %d %s", host, answer.StatusCode, http.StatusText(answer.StatusCode))
	case !r.isOrigin:
		return fmt.Sprintf("the mirror %s: %v", host, err)
	case denied && r.login != nil:
		return fmt.Sprintf("%s refused the login (%d %s); check the name and the pod's imagePullSecrets", host, answer.StatusCode, http.StatusText(answer.StatusCode))
	case denied && r.credentialsErr != nil:
		return fmt.Sprintf("%s needs a login, and your Docker credentials cannot be read: %v", host, r.credentialsErr)
	case denied:
		return fmt.Sprintf("%s needs a login, or refused yours (%d %s); check the name, then run `docker login %[1]s` or give the pod imagePullSecrets",
			host, answer.StatusCode, http.StatusText(answer.StatusCode))
	case isAnswer && answer.StatusCode == http.StatusNotFound:
		return fmt.Sprintf(`it is not found on %s; check the name, or build it under "images" in seatrial.yaml`, host)
	case isAnswer && answer.StatusCode == http.StatusTooManyRequests:
		var wait string
		if remaining := r.busy.remaining().Round(time.Second); remaining > 0 {
			wait = ", and asks for a wait of " + remaining.String()
		}
		return fmt.Sprintf(`%s limits the rate of pulls (429 Too Many Requests)%s; log in, or name "mirrors" under "cluster"`, host, wait)
	case isAnswer && unreachable(err):
		return fmt.Sprintf("%s answered %d %s, and the image is not cached", host, answer.StatusCode, http.StatusText(answer.StatusCode))
	case unreachable(err):
		return fmt.Sprintf("%s cannot be reached, and the image is not cached: %s", host, strings.Join(strings.Fields(err.Error()), " "))
	}
	return err.Error()
}
