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

// credentials falls back to anonymous access if the user's login cannot be read, since a public image needs none.
func (r *registry) credentials(ctx context.Context) authn.Authenticator {
	if r.login != nil {
		return authn.FromConfig(*r.login)
	}
	found, err := authn.Resolve(ctx, authn.DefaultKeychain, r.ref.Context())
	r.credentialsErr = err
	if err != nil {
		return authn.Anonymous
	}
	return found
}

func (r *registry) options(ctx context.Context) []remote.Option {
	// fetchWithRetries does the retrying, since the library does not retry a layer whose download breaks off.
	never := remote.WithRetryPredicate(func(error) bool { return false })
	return []remote.Option{
		remote.WithContext(ctx), remote.WithAuth(r.credentials(ctx)), remote.WithTransport(&r.busy),
		never, remote.WithRetryBackoff(remote.Backoff{Steps: 1}), remote.WithUserAgent("seatrial"),
	}
}

// currentDigest asks with HEAD, which rate limits do not count.
func (r *registry) currentDigest(ctx context.Context) (v1.Hash, error) {
	ctx, cancel := context.WithTimeout(ctx, tagCheckTimeout)
	defer cancel()
	head, err := remote.Head(r.ref, r.options(ctx)...)
	if err != nil {
		return v1.Hash{}, err
	}
	return head.Digest, nil
}

// find returns the digest of the reference's manifest or index, and its image for a platform.
func (r *registry) find(ctx context.Context, on platform) (v1.Hash, externalImage, error) {
	described, err := remote.Get(r.ref, r.options(ctx)...)
	if err != nil {
		return v1.Hash{}, externalImage{}, err
	}
	image, err := imageOf(described, on)
	if err != nil {
		return v1.Hash{}, externalImage{}, err
	}
	found, err := asExternal(image)
	return described.Digest, found, err
}

func asExternal(image v1.Image) (externalImage, error) {
	layers, err := image.Layers()
	if err != nil {
		return externalImage{}, err
	}
	config, err := image.RawConfigFile()
	if err != nil {
		return externalImage{}, err
	}
	external := externalImage{config: config}
	for _, layer := range layers {
		external.layers = append(external.layers, layer.Compressed)
	}
	return external, nil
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

// statusOf returns the HTTP status of a registry's error, or 0 if the registry did not answer.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		return answer.StatusCode
	}
	return 0
}

func isDenied(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// isUnreachable reports whether an error comes from the network or an unhealthy registry, so that a retry may succeed.
func isUnreachable(err error) bool {
	if status := statusOf(err); status != 0 {
		return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	}
	if errors.Is(err, errDiskFull) {
		return false
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}

// explain says why a pull from this registry failed, and what to do.
func (r *registry) explain(err error) string {
	host := r.ref.Context().RegistryStr()
	status := statusOf(err)
	answer := fmt.Sprintf("%d %s", status, http.StatusText(status))
	switch {
	case !r.isOrigin && status != 0:
		return fmt.Sprintf("the mirror %s answered %s", host, answer)
	case !r.isOrigin:
		return fmt.Sprintf("the mirror %s: %v", host, err)
	case isDenied(status):
		return r.explainDenial(host, answer)
	case status == http.StatusNotFound:
		return fmt.Sprintf(`it is not found on %s; check the name, or build it under "images" in seatrial.yaml`, host)
	case status == http.StatusTooManyRequests:
		var wait string
		if remaining := r.busy.remaining().Round(time.Second); remaining > 0 {
			wait = ", and asks for a wait of " + remaining.String()
		}
		return fmt.Sprintf(`%s limits the rate of pulls (%s)%s; log in, or name "mirrors" under "cluster"`, host, answer, wait)
	case status != 0 && isUnreachable(err):
		return fmt.Sprintf("%s answered %s, and the image is not cached", host, answer)
	case isUnreachable(err):
		return fmt.Sprintf("%s cannot be reached, and the image is not cached: %s", host, strings.Join(strings.Fields(err.Error()), " "))
	}
	return err.Error()
}

func (r *registry) explainDenial(host, answer string) string {
	switch {
	case r.login != nil:
		return fmt.Sprintf("%s refused the login (%s); check the name and the pod's imagePullSecrets", host, answer)
	case r.credentialsErr != nil:
		return fmt.Sprintf("%s needs a login, and your Docker credentials cannot be read: %v", host, r.credentialsErr)
	}
	remedy := "check the name, then run `docker login " + host + "` or give the pod imagePullSecrets"
	return fmt.Sprintf("%s needs a login, or refused yours (%s); %s", host, answer, remedy)
}
