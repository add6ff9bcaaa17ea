package docker

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/go-units"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/image"
)

const none = "<none>"

// imageRow has the fields that a --format of `docker images` can name.
type imageRow struct{ Repository, Tag, Digest, ID, CreatedSince, CreatedAt, Size string }

var imageHeader = imageRow{"REPOSITORY", "TAG", "DIGEST", "IMAGE ID", "CREATED", "CREATED AT", "SIZE"}

func (c *client) images(flags *pflag.FlagSet) action {
	format := formatFlag(flags, "")
	quiet := flags.BoolP("quiet", "q", false, "print only the ids")
	digests := flags.Bool("digests", false, "show the digests of pulled images")
	wholeIDs := flags.Bool("no-trunc", false, "show whole ids")
	filters := flags.StringArrayP("filter", "f", nil, "reference=PATTERN, label=NAME[=VALUE] or dangling=true")
	ignoreSwitches(flags, "all,a")
	return func(_ context.Context, args []string) error {
		filter, err := parseFilters(*filters, args)
		if err != nil {
			return err
		}
		var rows []imageRow
		for _, tag := range c.tags.List() {
			file, err := c.store.Config(tag.ID)
			if err != nil {
				return err
			}
			if !filter.accepts(tag, file.Config.Labels) {
				continue
			}
			row := c.rowOf(tag, created(file, tag.At), c.store.Size(file.RootFS.DiffIDs))
			if *wholeIDs {
				row.ID = tag.ID
			}
			rows = append(rows, row)
		}
		return printRows(c, listFormat(*format, *quiet, *digests), imageHeader, rows)
	}
}

func listFormat(format string, quiet, digests bool) string {
	switch {
	case format != "" && format != "table":
		return format
	case quiet:
		return "{{.ID}}"
	case digests:
		return `table {{.Repository}}\t{{.Tag}}\t{{.Digest}}\t{{.ID}}\t{{.CreatedSince}}\t{{.Size}}`
	}
	return `table {{.Repository}}\t{{.Tag}}\t{{.ID}}\t{{.CreatedSince}}\t{{.Size}}`
}

func (c *client) rowOf(tag image.Tag, created time.Time, size int64) imageRow {
	_, digest, _ := strings.Cut(c.tags.RepoDigest(tag), "@")
	row := imageRow{
		Repository: cmp.Or(repositoryOf(tag), none), Tag: none, Digest: cmp.Or(digest, none), ID: shortID(tag.ID),
		CreatedSince: units.HumanDuration(time.Since(created)) + " ago", CreatedAt: created.Truncate(time.Second).String(),
		Size: units.HumanSizeWithPrecision(float64(size), 3),
	}
	named, _ := reference.ParseNormalizedNamed(tag.Name)
	if tagged, isTagged := named.(reference.Tagged); isTagged {
		row.Tag = tagged.Tag()
	}
	return row
}

func shortID(id string) string { return strings.TrimPrefix(id, "sha256:")[:12] }

// repositoryOf returns nothing for an image without a name.
func repositoryOf(tag image.Tag) string {
	named, err := reference.ParseNormalizedNamed(tag.Name)
	if err != nil {
		return ""
	}
	return reference.FamiliarName(named)
}

// imageFilter wants any of its patterns, and all of its labels.
type imageFilter struct {
	patterns, labels []string
	dangling         *bool
}

func parseFilters(filters, patterns []string) (imageFilter, error) {
	filter := imageFilter{patterns: patterns}
	for _, text := range filters {
		key, value, _ := strings.Cut(text, "=")
		dangling, err := strconv.ParseBool(value)
		switch {
		case key == "reference":
			filter.patterns = append(filter.patterns, value)
		case key == "label":
			filter.labels = append(filter.labels, value)
		case key == "dangling" && err == nil:
			filter.dangling = &dangling
		default:
			return filter, refuse("--filter "+text, "it has reference=PATTERN, label=NAME[=VALUE] and dangling=true or false")
		}
	}
	return filter, nil
}

func (f imageFilter) accepts(tag image.Tag, labels map[string]string) bool {
	if f.dangling != nil && *f.dangling != (tag.Name == "") {
		return false
	}
	for _, label := range f.labels {
		name, want, hasValue := strings.Cut(label, "=")
		if got, has := labels[name]; !has || hasValue && got != want {
			return false
		}
	}
	named, err := reference.ParseNormalizedNamed(tag.Name)
	if err != nil {
		return len(f.patterns) == 0
	}
	return len(f.patterns) == 0 || slices.ContainsFunc(f.patterns, func(pattern string) bool {
		matches, _ := reference.FamiliarMatch(familiar(pattern), named)
		return matches
	})
}
