package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/config"
)

const (
	pullAttempts = 4
	firstRetry   = 200 * time.Millisecond
	// freshnessLimit is how long a registry may take to say whether a tag that is
	// cached has moved.
	freshnessLimit = 3 * time.Second
)

// Pull is a request for an image from a registry.
type Pull struct {
	Name string
	// Login is a pod's, and is used instead of the user's Docker credentials.
	Login   *authn.AuthConfig
	Mirrors config.Mirrors
}

// pulled is what a name stood for when it was last pulled.
type pulled struct{ manifest, id v1.Hash }

// Pull returns the id of an image from a registry or its mirrors. When none of
// them can be reached, an earlier pull stands.
func (s *Store) Pull(ctx context.Context, request Pull) (string, error) {
	id, _, err := s.holding(ctx, func() (v1.Hash, bool, error) { return s.pull(ctx, request) })
	return id.String(), err
}

func (s *Store) pull(ctx context.Context, request Pull) (id v1.Hash, cached bool, err error) {
	ref, err := name.ParseReference(request.Name)
	if err != nil {
		return id, false, fmt.Errorf("cannot pull %s: %w", request.Name, err)
	}
	record := filepath.Join(s.dir, "names", keyOf("%s", ref.Name()))
	if s.platform.Architecture != native.Architecture {
		record += "-" + s.platform.Architecture
	}
	earlier, isCached := s.earlierPull(record)
	if _, pinned := ref.(name.Digest); pinned && isCached {
		return earlier.id, true, nil
	}
	var failures []string
	for _, source := range sources(ref, request) {
		if isCached {
			if current, err := source.currentDigest(ctx); current == earlier.manifest || source.isOrigin && unreachable(err) {
				return earlier.id, true, nil
			} else if unreachable(err) {
				continue
			}
		}
		now, err := s.fetchWithRetries(ctx, source)
		if err == nil {
			return now.id, now.id == earlier.id, s.replace(record, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, now.manifest, now.id)
				return err
			})
		}
		if failures = append(failures, source.explain(err)); errors.Is(err, errDiskFull) || ctx.Err() != nil {
			break
		}
	}
	slices.Reverse(failures) // the registry's own answer matters most
	return id, false, fmt.Errorf("cannot pull %s: %s", request.Name, strings.Join(failures, "; "))
}

func (s *Store) earlierPull(record string) (earlier pulled, found bool) {
	data, _ := os.ReadFile(record)
	manifest, id, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
	earlier.manifest, _ = v1.NewHash(manifest)
	earlier.id, _ = v1.NewHash(id)
	return earlier, s.whole(earlier.id)
}

// fetchWithRetries keeps the layers that an attempt got.
func (s *Store) fetchWithRetries(ctx context.Context, source *registry) (now pulled, err error) {
	for attempt := range pullAttempts {
		if attempt > 0 {
			select {
			case <-ctx.Done():
				return now, context.Cause(ctx)
			case <-time.After(max(firstRetry<<(attempt-1), source.busy.remaining())):
			}
		}
		var found foreign
		if now.manifest, found, err = source.find(ctx, s.platform); err == nil {
			now.id, _, err = s.importImage(ctx, found)
		}
		if !unreachable(err) {
			break
		}
		// A mirror is not worth a wait, since there is another source.
		if wait := source.busy.remaining(); wait > longestRetryAfter || wait > 0 && !source.isOrigin {
			break
		}
	}
	return now, err
}

// sources returns a reference's mirrors and then its own registry.
func sources(ref name.Reference, request Pull) []*registry {
	var all []*registry
	for host, mirrors := range request.Mirrors {
		if mirrored, err := name.NewRegistry(host); err != nil || mirrored.RegistryStr() != ref.Context().RegistryStr() {
			continue
		}
		for _, mirror := range mirrors {
			address, _ := url.Parse(mirror) // checked on loading
			var options []name.Option
			if address.Scheme == "http" {
				options = append(options, name.Insecure)
			}
			host, _ := name.NewRegistry(address.Host, options...)
			repository := host.Repo(strings.TrimPrefix(path.Join(address.Path, ref.Context().RepositoryStr()), "/"))
			// A pod's login is for the registry that it names, so a mirror never sees it.
			if _, pinned := ref.(name.Digest); pinned {
				all = append(all, &registry{ref: repository.Digest(ref.Identifier())})
			} else {
				all = append(all, &registry{ref: repository.Tag(ref.Identifier())})
			}
		}
	}
	return append(all, &registry{ref: ref, login: request.Login, isOrigin: true})
}
