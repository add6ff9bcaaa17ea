package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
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

func isExactVersion(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}

// download needs no network for an exact version that it has had before.
func (c *Chart) download(ctx context.Context, ref reference) (*chart.Chart, error) {
	isExact := isExactVersion(ref.version)
	key := fmt.Sprintf("chart %q", ref)
	if cached, isCached := c.fetcher.Cached(key); isCached && isExact {
		c.archives[ref] = cached
	}
	var err error
	switch {
	case c.archives[ref] != nil:
	case strings.HasPrefix(cmp.Or(ref.repository, ref.chart), ociScheme):
		c.archives[ref], err = c.fromRegistry(ctx, ref, isExact)
	case ref.repository != "":
		c.archives[ref], err = c.fromRepository(ctx, ref)
	default:
		c.archives[ref], _, err = c.fetcher.URL(ctx, config.Path{Name: ref.chart, At: c.settings.Chart.At})
	}
	if err != nil {
		return nil, err
	}
	if err := checkArchive("", c.archives[ref]); err != nil {
		return nil, input.Errorf(c.settings.Chart.At, "cannot load the chart: %v", err)
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(c.archives[ref]))
	if err != nil {
		const format = `the download is not a chart: %v; for a repository, set "repo" and name the chart`
		return nil, input.Errorf(c.settings.Chart.At, format, err)
	}
	if isExact {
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
		suggestion := input.Suggest(ref.chart, slices.Collect(maps.Keys(index.Entries)))
		return nil, input.Errorf(at, "%s has no chart %q%s", shown, ref.chart, suggestion)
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
	port := cmp.Or(address.Port(), defaultPorts[address.Scheme])
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

// indexedArchive uses the index's digest only to recognise a cached copy. Like Helm, it
// accepts an archive that was packaged again after the index was written.
func (c *Chart) indexedArchive(ctx context.Context, address *url.URL, digest string) ([]byte, error) {
	matches := func(data []byte) bool { return strings.EqualFold(digest, fmt.Sprintf("%x", sha256.Sum256(data))) }
	if cached, isCached := c.fetcher.Cached(address.String()); isCached && matches(cached) {
		return cached, nil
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
