package image

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// tagCheckTimeout is how long a registry may take to show any sign of life, when the image is cached.
const tagCheckTimeout = 3 * time.Second

// registry is one place to pull an image from, or to push it to.
type registry struct {
	ref name.Reference
	// scope is transport.PullScope or transport.PushScope.
	scope string
	// login is a pod's.
	login    *authn.AuthConfig
	isMirror bool

	firstRetry time.Duration
	network    watchedTransport
	// authorized adds the login to network, and renews its token. connect sets it.
	authorized http.RoundTripper
	auth       authn.Authenticator
	// credentialsErr is why the user's own login could not be read.
	credentialsErr error
}

func (s *Store) registryOf(ref name.Reference, scope string) *registry {
	r := &registry{ref: ref, scope: scope, firstRetry: s.firstRetry}
	r.network.next, r.network.silence = s.network, s.silence
	if scope == transport.PushScope {
		r.network.silence = pushSilence
	}
	return r
}

// WithRegistry makes requests for something other than an image, such as a chart, with the
// user's login and the patience of a pull. It may call requests more than once.
func WithRegistry(ctx context.Context, ref name.Reference, requests func([]remote.Option) error) error {
	r := &registry{ref: ref, scope: transport.PullScope, firstRetry: firstRetry}
	r.network.next, r.network.silence = remote.DefaultTransport, pullSilence
	err := r.call(ctx, requests)
	if r.credentialsErr != nil && isDenied(statusOf(err)) {
		return fmt.Errorf("%w, and your Docker credentials cannot be read: %w", err, r.credentialsErr)
	}
	return err
}

func (r *registry) host() string { return r.ref.Context().RegistryStr() }

// findCredentials falls back to anonymous access if the user's login cannot be read, since a public image needs none.
func (r *registry) findCredentials(ctx context.Context) {
	switch {
	case r.auth != nil:
	case r.login != nil:
		r.auth = authn.FromConfig(*r.login)
	default:
		r.auth, r.credentialsErr = authn.Resolve(ctx, authn.DefaultKeychain, r.ref.Context())
		if r.credentialsErr != nil {
			r.auth = authn.Anonymous
		}
	}
}

// connect logs in, unless it has already.
func (r *registry) connect(ctx context.Context) error {
	if r.authorized != nil {
		return nil
	}
	r.findCredentials(ctx)
	network := transport.NewUserAgent(&r.network, "seatrial")
	authorized, err := transport.NewWithContext(ctx, r.ref.Context().Registry, r.auth, network, []string{r.ref.Scope(r.scope)})
	r.authorized = authorized
	return err
}

// options turn off the library's retries, which do not heed Retry-After.
func (r *registry) options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(r.authorized), remote.WithRetryBackoff(remote.Backoff{Steps: 1})}
}

// call logs in and makes requests through the library, and retries each of the two.
func (r *registry) call(ctx context.Context, requests func([]remote.Option) error) error {
	if err := r.retry(ctx, func() error { return r.connect(ctx) }); err != nil {
		return err
	}
	return r.retry(ctx, func() error { return requests(r.options(ctx)) })
}

// currentDigest asks once with HEAD, which rate limits do not count. It gives up if no server has answered within the limit.
func (r *registry) currentDigest(ctx context.Context, limit time.Duration) (v1.Hash, error) {
	r.findCredentials(ctx) // A credential helper may be slow, and is not timed.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(limit, func() {
		if !r.network.hasAnswered.Load() {
			cancel()
		}
	})
	defer timer.Stop()
	if err := r.connect(ctx); err != nil {
		return v1.Hash{}, err
	}
	head, err := remote.Head(r.ref, r.options(ctx)...)
	if err != nil {
		return v1.Hash{}, err
	}
	return head.Digest, nil
}

// find returns the digest of the reference's manifest or index, and its image for a platform.
func (r *registry) find(ctx context.Context, on platform) (v1.Hash, externalImage, error) {
	described, err := r.manifest(ctx, r.ref)
	if err != nil {
		return v1.Hash{}, externalImage{}, err
	}
	digest := described.Digest
	for depth := 0; described.MediaType.IsIndex(); depth++ {
		if depth == maxIndexDepth {
			return v1.Hash{}, externalImage{}, errors.New("its indexes lead to no image")
		}
		described, err = r.followIndex(ctx, described, on)
		if err != nil {
			return v1.Hash{}, externalImage{}, err
		}
	}
	found, err := r.imageOf(ctx, described)
	return digest, found, err
}

func (r *registry) manifest(ctx context.Context, ref name.Reference) (described *remote.Descriptor, err error) {
	err = r.call(ctx, func(options []remote.Option) error {
		described, err = remote.Get(ref, options...)
		return err
	})
	return described, err
}

func (r *registry) followIndex(ctx context.Context, described *remote.Descriptor, on platform) (*remote.Descriptor, error) {
	index, err := v1.ParseIndexManifest(bytes.NewReader(described.Manifest))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoManifest, err)
	}
	entries, err := on.choose(index.Manifests)
	if err != nil {
		return nil, err
	}
	return r.manifest(ctx, r.ref.Context().Digest(entries[0].Digest.String()))
}

var errNoManifest = errors.New("what it sent is not an image's manifest")

func (r *registry) imageOf(ctx context.Context, described *remote.Descriptor) (externalImage, error) {
	image, err := described.Image()
	if err != nil {
		return externalImage{}, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return externalImage{}, fmt.Errorf("%w: %w", errNoManifest, err)
	}
	if manifest.Config.Digest.Hex == "" || manifest.Config.Size > maxDocumentSize {
		return externalImage{}, errNoManifest
	}
	var found externalImage
	err = againIfCorrupt(func() error {
		found.config, err = r.readVerified(ctx, image, manifest.Config)
		return err
	})
	if err != nil {
		return externalImage{}, &blobError{what: "its configuration", err: err}
	}
	for _, layer := range manifest.Layers {
		found.layers = append(found.layers, func(ctx context.Context) (io.ReadCloser, error) { return r.openBlob(ctx, image, layer) })
	}
	return found, nil
}

func (r *registry) openBlob(ctx context.Context, image v1.Image, blob v1.Descriptor) (io.ReadCloser, error) {
	if len(blob.Data) > 0 {
		return io.NopCloser(bytes.NewReader(blob.Data)), nil
	}
	if len(blob.URLs) == 0 {
		return &download{ctx: ctx, from: r, blob: blob}, nil
	}
	// The layer may be on another server, whose address the library checks.
	foreign, err := image.LayerByDigest(blob.Digest)
	if err != nil {
		return nil, err
	}
	return foreign.Compressed()
}

func (r *registry) readVerified(ctx context.Context, image v1.Image, blob v1.Descriptor) ([]byte, error) {
	sum, err := v1.Hasher(blob.Digest.Algorithm)
	if err != nil {
		return nil, err
	}
	body, err := r.openBlob(ctx, image, blob)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(io.TeeReader(body, sum))
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != blob.Digest.Hex {
		return nil, errDigest
	}
	return data, nil
}

// againIfCorrupt gives a download one more try, since it may have been damaged on its way.
func againIfCorrupt(download func() error) error {
	if err := download(); !errors.Is(err, errDigest) {
		return err
	}
	return download()
}
