package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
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

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/input"
)

const (
	ociScheme = "oci://"
	// deepestDependency stops charts that depend on each other.
	deepestDependency = 10
)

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
	return c.openLocal(ctx, source.Name, 0)
}

// openLocal adds, in memory, the dependencies that are not in the chart's folder charts.
func (c *Chart) openLocal(ctx context.Context, path string, depth int) (*chart.Chart, error) {
	loaded, err := loader.Load(path)
	if err != nil || depth > deepestDependency {
		return nil, input.Errorf(c.settings.Chart.At, "cannot load the chart %s: %v", input.Display(path), cmp.Or(err, errors.New("its dependencies form a cycle")))
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if slices.ContainsFunc(loaded.Dependencies(), func(present *chart.Chart) bool { return present.Name() == wanted.Name }) {
			continue
		}
		var dependency *chart.Chart
		switch folder, isLocal := strings.CutPrefix(wanted.Repository, "file://"); {
		case isLocal && filepath.IsAbs(folder):
			dependency, err = c.openLocal(ctx, folder, depth+1)
		case isLocal:
			dependency, err = c.openLocal(ctx, filepath.Join(path, folder), depth+1)
		case input.IsURL(wanted.Repository):
			dependency, err = c.download(ctx, reference{wanted.Repository, wanted.Name, lockedVersion(loaded, wanted)})
		default:
			err = input.Errorf(c.settings.Chart.At, "the chart's dependency %s has no repository's URL; give it one, or run `helm dependency build`", wanted.Name)
		}
		if err != nil {
			return nil, err
		}
		loaded.AddDependency(dependency)
	}
	return loaded, nil
}

func lockedVersion(parent *chart.Chart, wanted *chart.Dependency) string {
	for i := 0; parent.Lock != nil && i < len(parent.Lock.Dependencies); i++ {
		if locked := parent.Lock.Dependencies[i]; locked.Name == wanted.Name && locked.Repository == wanted.Repository && satisfies(locked.Version, wanted.Version) {
			return locked.Version
		}
	}
	return wanted.Version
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
	if kept, isKept := c.fetcher.Kept(key); isKept && inexact == nil {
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
		c.fetcher.Keep(key, c.archives[ref])
	}
	return loaded, nil
}

func (c *Chart) fromRepository(ctx context.Context, ref reference) ([]byte, error) {
	at := c.settings.Chart.At
	base, err := input.ParseURL(ref.repository, at)
	if err != nil {
		return nil, err
	}
	indexAt := base.JoinPath("index.yaml")
	data, shown, err := c.fetcher.URL(ctx, config.Path{Name: indexAt.String(), At: at})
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
	index.Entries = map[string]repo.ChartVersions{ref.chart: slices.DeleteFunc(versions, func(v *repo.ChartVersion) bool { return v == nil || v.Metadata == nil || len(v.URLs) == 0 })}
	index.SortEntries()
	entry, err := index.Get(ref.chart, ref.version)
	if err != nil {
		return nil, input.Errorf(at, "%s has no version %s of the chart %s", shown, ref.version, ref.chart)
	}
	if strings.HasPrefix(entry.URLs[0], ociScheme) {
		return c.fromRegistry(ctx, reference{chart: entry.URLs[0]}, true)
	}
	address, err := indexAt.Parse(entry.URLs[0])
	if err != nil || address.Scheme == "file" && base.Scheme != "file" {
		return nil, input.Errorf(at, "%s has a bad address for the chart %s", shown, ref.chart)
	}
	data, _, err = c.fetcher.URL(ctx, config.Path{Name: address.String(), SHA256: strings.TrimPrefix(entry.Digest, "sha256:"), At: at})
	return data, err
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

func newestTag(repository name.Repository, constraint string, options []remote.Option) (string, error) {
	tags, err := remote.List(repository, options...)
	var newest *semver.Version
	for _, tag := range tags {
		if tag = strings.ReplaceAll(tag, "_", "+"); satisfies(tag, constraint) && (newest == nil || semver.MustParse(tag).GreaterThan(newest)) {
			newest = semver.MustParse(tag)
		}
	}
	if newest == nil {
		return "", cmp.Or(err, fmt.Errorf("it has no version %s", constraint))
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
