package image

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/config"
)

// putOnBase stores base with an entry's contents, and with program on top if that is not nil.
func (s *Store) putOnBase(ctx context.Context, base *v1.ConfigFile, contents config.Contents, program content) (result, error) {
	var layers []content
	if len(contents.Files) > 0 || len(contents.Links) > 0 {
		beneath, err := s.treeOf(base)
		if err != nil {
			return result{}, err
		}
		layers = append(layers, filesLayer(ctx, beneath, contents))
	}
	if program != nil {
		layers = append(layers, program)
	}
	if len(layers) > 0 {
		base.Author, base.History = ownAuthor, nil
	}
	configure(&base.Config, contents)
	return s.putImage(*base, layers...)
}

// configure follows a Dockerfile, in which a new entrypoint drops the base's arguments.
func configure(settings *v1.Config, contents config.Contents) {
	if contents.Command != nil {
		settings.Entrypoint, settings.Cmd = contents.Command, nil
	}
	if contents.Cmd != nil {
		settings.Cmd = contents.Cmd
	}
	settings.User = cmp.Or(contents.User, settings.User)
	settings.WorkingDir = cmp.Or(contents.WorkingDir, settings.WorkingDir)
	for _, name := range slices.Sorted(maps.Keys(contents.Env)) {
		settings.Env = withVariable(settings.Env, name, contents.Env[name])
	}
}

// withVariable sets a variable. In the new value, $NAME and ${NAME} expand to the variable's old value.
func withVariable(env []string, name, value string) []string {
	var earlier string
	at := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	if at >= 0 {
		earlier = env[at][len(name)+1:]
		env = slices.Delete(env, at, at+1)
	}
	quoted := regexp.QuoteMeta(name)
	itself := regexp.MustCompile(`\$(` + quoted + `\b|\{` + quoted + `\})`)
	return append(env, name+"="+itself.ReplaceAllLiteralString(value, earlier))
}
