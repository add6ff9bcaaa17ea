package image

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/seatrial/seatrial/internal/project/config"
)

// Pull is a request for an image from a registry.
type Pull struct {
	Name string
	// Login is a pod's, and is used instead of the user's Docker credentials.
	Login   *authn.AuthConfig
	Mirrors config.Mirrors
}

// pullRecord is what a name stood for when it was last pulled.
type pullRecord struct{ manifest, id v1.Hash }

// Pull returns the id of an image from a registry or its mirrors. If none of them can be
// reached, it returns the result of an earlier pull.
func (s *Store) Pull(ctx context.Context, request Pull) (string, error) {
	pulled, err := s.addAndHold(ctx, func() (result, error) { return s.pull(ctx, request) })
	if err != nil {
		return "", err
	}
	return pulled.id.String(), nil
}

func (s *Store) pull(ctx context.Context, request Pull) (result, error) {
	ref, err := name.ParseReference(request.Name)
	if err != nil {
		return result{}, fmt.Errorf("cannot pull %s: %w", request.Name, err)
	}
	recordFile := s.pullRecordFile(ref)
	earlier, isCached := s.readPullRecord(recordFile)
	fromCache := result{id: earlier.id, cached: true}
	if isCached && isDigest(ref) {
		return fromCache, nil
	}
	var failures []string
	for _, source := range s.sources(ref, request) {
		if isCached {
			current, err := source.currentDigest(ctx, s.stretch(tagCheckTimeout))
			if current == earlier.manifest || (!source.isMirror && isUnreachable(err)) {
				return fromCache, nil
			}
			if isUnreachable(err) {
				continue
			}
		}
		record, err := s.fetch(ctx, source)
		if err == nil {
			return result{id: record.id, cached: record.id == earlier.id}, s.writePullRecord(recordFile, record)
		}
		if ctx.Err() != nil {
			return result{}, fmt.Errorf("cannot pull %s: %w", request.Name, context.Cause(ctx))
		}
		failures = append(failures, source.explain(err))
		if errors.Is(err, errDiskFull) {
			break
		}
	}
	slices.Reverse(failures) // The registry's own answer matters more than its mirrors'.
	return result{}, fmt.Errorf("cannot pull %s: %s", request.Name, strings.Join(failures, "; "))
}

// readPullRecord also reports whether the store still has all of the record's image.
func (s *Store) readPullRecord(file string) (record pullRecord, complete bool) {
	data, _ := os.ReadFile(file)
	manifest, id, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
	record.manifest, _ = v1.NewHash(manifest)
	record.id, _ = v1.NewHash(id)
	return record, s.isComplete(record.id)
}

func (s *Store) writePullRecord(file string, record pullRecord) error {
	return s.replace(file, bytesContent(fmt.Appendln(nil, record.manifest, record.id)))
}

func (s *Store) fetch(ctx context.Context, source *registry) (pullRecord, error) {
	manifest, found, err := source.find(ctx, s.platform)
	if err != nil {
		return pullRecord{}, err
	}
	var imported result
	err = againIfCorrupt(func() error {
		imported, err = s.importImage(ctx, found)
		return err
	})
	if err != nil {
		return pullRecord{}, err
	}
	return pullRecord{manifest: manifest, id: imported.id}, nil
}

// sources returns a reference's mirrors and then its own registry.
func (s *Store) sources(ref name.Reference, request Pull) []*registry {
	var all []*registry
	for host, mirrors := range request.Mirrors {
		if mirrored, err := name.NewRegistry(host); err != nil || mirrored.RegistryStr() != ref.Context().RegistryStr() {
			continue
		}
		for _, mirror := range mirrors {
			// A pod's login is for the registry that it names, so a mirror never sees it.
			source := s.registryOf(onMirror(ref, mirror), transport.PullScope)
			source.isMirror = true
			all = append(all, source)
		}
	}
	origin := s.registryOf(ref, transport.PullScope)
	origin.login = request.Login
	return append(all, origin)
}

// onMirror returns the same image's reference beneath a mirror's URL.
func onMirror(ref name.Reference, mirror string) name.Reference {
	address, _ := url.Parse(mirror) // checked on loading
	var options []name.Option
	if address.Scheme == "http" {
		options = append(options, name.Insecure)
	}
	host, _ := name.NewRegistry(address.Host, options...)
	repository := host.Repo(strings.TrimPrefix(path.Join(address.Path, ref.Context().RepositoryStr()), "/"))
	if isDigest(ref) {
		return repository.Digest(ref.Identifier())
	}
	return repository.Tag(ref.Identifier())
}

func isDigest(ref name.Reference) bool {
	_, ok := ref.(name.Digest)
	return ok
}
