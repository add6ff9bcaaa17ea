package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

const ociScheme = "oci://"

// reference is a chart's address or, with a repository, its name there.
type reference struct{ repository, chart, version string }

// open loads the chart afresh, since rendering changes it.
func (c *Chart) open(ctx context.Context) (*chart.Chart, error) {
	source := c.settings.Chart
	if c.settings.Repo != "" || input.IsURL(source.Name) {
		return c.download(ctx, reference{c.settings.Repo, source.Name, c.settings.Version})
	}
	source, err := c.fetcher.Local(ctx, source)
	if err != nil {
		return nil, err
	}
	return c.openLocal(ctx, source.Name)
}

func satisfies(version, constraint string) bool {
	parsed, err := semver.NewVersion(version)
	limits, limitsErr := semver.NewConstraint(cmp.Or(constraint, "*"))
	return err == nil && limitsErr == nil && limits.Check(parsed)
}

// download needs no network for an exact version that it has had before.
func (c *Chart) download(ctx context.Context, ref reference) (*chart.Chart, error) {
	_, inexact := semver.StrictNewVersion(strings.TrimPrefix(ref.version, "v"))
	key := fmt.Sprintf("chart %q", ref)
	if kept, isKept := c.fetcher.Cached(key); isKept && inexact == nil {
		c.archives[ref] = kept
	}
	var err error
	switch {
	case c.archives[ref] != nil:
	case strings.HasPrefix(cmp.Or(ref.repository, ref.chart), ociScheme):
		c.archives[ref], err = c.fromRegistry(ctx, ref, inexact == nil)
	case ref.repository != "":
		c.archives[ref], err = c.fromRepository(ctx, ref)
	default:
		c.archives[ref], _, err = c.fetcher.URL(ctx, config.Path{Name: ref.chart, At: c.settings.Chart.At})
	}
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(c.archives[ref]))
	if err != nil {
		return nil, input.Errorf(c.settings.Chart.At, `the download is not a chart: %v; for a repository, set "repo" and name the chart`, err)
	}
	if inexact == nil {
		c.fetcher.Store(key, c.archives[ref])
	}
	return loaded, nil
}

func (c *Chart) fromRepository(ctx context.Context, ref reference) ([]byte, error) {
	at := c.settings.Chart.At
	base, err := input.ParseURL(ref.repository, at)
	if err != nil {
		return nil, err
	}
	data, shown, err := c.fetcher.URL(ctx, config.Path{Name: base.JoinPath("index.yaml").String(), At: at})
	if err != nil {
		return nil, err
	}
	var index repo.IndexFile
	if err := yaml.Unmarshal(data, &index); err != nil {
		return nil, input.Errorf(at, "%s is not the index of a chart repository", shown)
	}
	versions, known := index.Entries[ref.chart]
	if !known {
		return nil, input.Errorf(at, "%s has no chart %q%s", shown, ref.chart, input.Suggest(ref.chart, slices.Collect(maps.Keys(index.Entries))))
	}
	versions = slices.DeleteFunc(versions, func(v *repo.ChartVersion) bool { return v == nil || v.Metadata == nil || len(v.URLs) == 0 })
	index.Entries = map[string]repo.ChartVersions{ref.chart: versions}
	index.SortEntries()
	entry, err := index.Get(ref.chart, ref.version)
	if err != nil {
		return nil, input.Errorf(at, "%s has no version %s of the chart %s", shown, ref.version, ref.chart)
	}
	if strings.HasPrefix(entry.URLs[0], ociScheme) {
		return c.fromRegistry(ctx, reference{chart: entry.URLs[0], version: entry.Version}, true)
	}
	address, err := archiveAddress(base, entry.URLs[0])
	if err != nil || address.Scheme == "file" && base.Scheme != "file" {
		return nil, input.Errorf(at, "%s has a bad address for the chart %s", shown, ref.chart)
	}
	return c.indexedArchive(ctx, address, strings.TrimPrefix(entry.Digest, "sha256:"))
}

// archiveAddress resolves an address in an index as Helm does. The repository's login is sent only to its own server.
func archiveAddress(repository *url.URL, listed string) (*url.URL, error) {
	resolved, err := repo.ResolveReferenceURL(repository.String(), listed)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(resolved)
	if err != nil {
		return nil, err
	}
	if address.User == nil && server(address) == server(repository) {
		address.User = repository.User
	}
	return address, nil
}

func server(address *url.URL) string {
	defaultPorts := map[string]string{"http": "80", "https": "443"}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), defaultPorts[address.Scheme]))
}

// indexedArchive uses the index's digest only to recognise a cached copy. Like Helm, it
// accepts an archive that was packaged again after the index was written.
func (c *Chart) indexedArchive(ctx context.Context, address *url.URL, digest string) ([]byte, error) {
	matches := func(data []byte) bool { return strings.EqualFold(digest, fmt.Sprintf("%x", sha256.Sum256(data))) }
	if kept, isKept := c.fetcher.Cached(address.String()); isKept && matches(kept) {
		return kept, nil
	}
	data, shown, err := c.fetcher.URL(ctx, config.Path{Name: address.String(), At: c.settings.Chart.At})
	if err != nil {
		return nil, err
	}
	if digest != "" && !matches(data) {
		c.fetcher.Warn(fmt.Errorf("%s does not have the digest that its repository's index lists; it is used anyway, as by Helm", shown))
	}
	return data, nil
}

func (c *Chart) fromRegistry(ctx context.Context, ref reference, exact bool) ([]byte, error) {
	address := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(ref.repository, "/")+"/"+ref.chart, "/"), ociScheme)
	where, err := name.ParseReference(address, name.WithDefaultTag(""))
	if err != nil {
		return nil, input.Errorf(c.settings.Chart.At, "this is not a registry's address, such as oci://registry.example.com/charts/name")
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	if where.Identifier() == "" {
		version := ref.version
		if !exact {
			version, err = newestTag(where.Context(), ref.version, options)
		}
		// A tag cannot hold a plus sign.
		where = where.Context().Tag(strings.ReplaceAll(version, "+", "_"))
	}
	var data []byte
	if err == nil {
		data, err = pullChart(where, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot pull the chart %s%s: %w", c.settings.Chart.At, ociScheme, address, err)
	}
	return data, nil
}

// newestTag considers only whole versions, as Helm does. A tag such as 20240101 or 2 is not one.
func newestTag(repository name.Repository, constraint string, options []remote.Option) (string, error) {
	tags, err := remote.List(repository, options...)
	if err != nil {
		return "", err
	}
	// Helm takes a version such as 1.2 for a tag before it takes it for a range.
	if slices.Contains(tags, constraint) {
		return constraint, nil
	}
	var newest *semver.Version
	for _, tag := range tags {
		version, err := semver.StrictNewVersion(strings.ReplaceAll(tag, "_", "+"))
		if err == nil && satisfies(version.String(), constraint) && (newest == nil || version.GreaterThan(newest)) {
			newest = version
		}
	}
	if newest == nil {
		return "", fmt.Errorf(`it has no tag that is a version in the range %q; name a tag with "version"`, cmp.Or(constraint, "*"))
	}
	return newest.Original(), nil
}

func pullChart(where name.Reference, options []remote.Option) ([]byte, error) {
	artifact, err := remote.Image(where, options...)
	if err != nil {
		return nil, err
	}
	layers, err := artifact.Layers()
	for _, layer := range layers {
		if kind, _ := layer.MediaType(); kind == registry.ChartLayerMediaType || kind == registry.LegacyChartLayerMediaType {
			content, err := layer.Compressed()
			if err != nil {
				return nil, err
			}
			defer func() { _ = content.Close() }()
			return io.ReadAll(content)
		}
	}
	return nil, cmp.Or(err, errors.New("it is not a chart"))
}
