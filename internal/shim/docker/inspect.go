package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/pflag"
)

// noSuchObject is what `docker inspect` says, which also looks for containers.
const noSuchObject = "Error: No such object"

// imageDetails has the fields of Docker's answer.
type imageDetails struct {
	ID                    string `json:"Id"`
	RepoTags, RepoDigests []string
	Parent, Comment       string
	Created               string
	Author                string
	Config                imageConfig
	Architecture          string
	Variant               string `json:",omitempty"`
	Os                    string
	Size                  int64
	RootFS                struct {
		Type   string
		Layers []string
	}
	Metadata struct{ LastTagTime time.Time }
}

// imageConfig keeps its empty fields, so that a template can ask for them.
type imageConfig struct {
	User                  string
	ExposedPorts, Volumes map[string]struct{}
	Env, Entrypoint, Cmd  []string
	WorkingDir            string
	Labels                map[string]string
	StopSignal            string           `json:",omitempty"`
	Healthcheck           *v1.HealthConfig `json:",omitempty"`
}

func (c *client) inspect(flags *pflag.FlagSet) action {
	format := formatFlag(flags, "f")
	kind := flags.String("type", "image", "only image")
	platforms := platformFlag(flags)
	ignoreSwitches(flags, "size,s")
	return func(_ context.Context, args []string) error {
		if *kind != "image" {
			return refuse("--type "+*kind, "it has only images; "+withoutShim)
		}
		if err := c.usePlatform(*platforms); err != nil {
			return err
		}
		found := []imageDetails{}
		var errs []error
		for _, arg := range args {
			details, err := c.describe(arg)
			switch {
			case err == nil:
				found = append(found, details)
			case flags.Name() == "docker inspect" && !flags.Changed("type"):
				errs = append(errs, fmt.Errorf("%s: %s (seatrial's docker has only images, and no containers)", noSuchObject, arg))
			default:
				errs = append(errs, err)
			}
		}
		return errors.Join(append(errs, c.printDetails(*format, found))...)
	}
}

func (c *client) printDetails(format string, found []imageDetails) error {
	encoder := json.NewEncoder(c.Out)
	encoder.SetEscapeHTML(false)
	switch format {
	case "":
		encoder.SetIndent("", "    ")
		return encoder.Encode(found)
	case "json":
		return encoder.Encode(found)
	}
	for _, details := range found {
		if err := c.printFormatted(format, details); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) describe(nameOrID string) (imageDetails, error) {
	found, err := c.find(nameOrID)
	if err != nil {
		return imageDetails{}, err
	}
	file, err := c.store.Config(found.ID)
	if err != nil {
		return imageDetails{}, err
	}
	settings := file.Config
	details := imageDetails{
		ID: found.ID, RepoTags: []string{}, RepoDigests: []string{}, Author: file.Author,
		Architecture: file.Architecture, Variant: file.Variant, Os: file.OS, Size: c.store.Size(file.RootFS.DiffIDs),
		Config: imageConfig{
			User: settings.User, ExposedPorts: settings.ExposedPorts, Volumes: settings.Volumes, Env: settings.Env,
			Entrypoint: settings.Entrypoint, Cmd: settings.Cmd, WorkingDir: settings.WorkingDir, Labels: settings.Labels,
			StopSignal: settings.StopSignal, Healthcheck: settings.Healthcheck,
		},
	}
	details.RootFS.Type = file.RootFS.Type
	for _, layer := range file.RootFS.DiffIDs {
		details.RootFS.Layers = append(details.RootFS.Layers, layer.String())
	}
	for _, tag := range slices.Backward(c.tagsOf(found.ID)) {
		details.Metadata.LastTagTime = tag.At
		if tag.Name != "" && !strings.Contains(tag.Name, "@") {
			details.RepoTags = append(details.RepoTags, familiar(tag.Name))
		}
		if digest := familiar(c.tags.RepoDigest(tag)); digest != "" && !slices.Contains(details.RepoDigests, digest) {
			details.RepoDigests = append(details.RepoDigests, digest)
		}
	}
	slices.Sort(details.RepoTags)
	details.Created = created(file, details.Metadata.LastTagTime).Format(time.RFC3339Nano)
	return details, nil
}

// created falls back on when an image was named. seatrial's builds have no time, so that they can be repeated.
func created(file *v1.ConfigFile, tagged time.Time) time.Time {
	if file.Created.IsZero() {
		return tagged
	}
	return file.Created.UTC()
}
