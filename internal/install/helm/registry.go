package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/input"
)

// fromRegistry pulls a chart from an OCI registry. Unless exact is set, the version is a range.
func (c *Chart) fromRegistry(ctx context.Context, ref reference, exact bool) ([]byte, error) {
	address := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(ref.repository, "/")+"/"+ref.chart, "/"), ociScheme)
	where, err := name.ParseReference(address, name.WithDefaultTag(""))
	if err != nil {
		return nil, input.Errorf(c.settings.Chart.At, "this is not a registry's address, such as oci://registry.example.com/charts/name")
	}
	var data []byte
	err = image.WithRegistry(ctx, where, func(options []remote.Option) error {
		data, err = pullVersion(where, ref.version, exact, options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: cannot pull the chart %s%s: %w", c.settings.Chart.At, ociScheme, address, err)
	}
	return data, nil
}

// pullVersion ignores the version if the address has a tag or digest of its own.
func pullVersion(where name.Reference, version string, exact bool, options []remote.Option) ([]byte, error) {
	if where.Identifier() != "" {
		return pullChart(where, options)
	}
	if !exact {
		newest, err := newestTag(where.Context(), version, options)
		if err != nil {
			return nil, err
		}
		version = newest
	}
	// A tag cannot hold a plus sign.
	return pullChart(where.Context().Tag(strings.ReplaceAll(version, "+", "_")), options)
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
	if err != nil {
		return nil, err
	}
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
	return nil, errors.New("it is not a chart")
}
