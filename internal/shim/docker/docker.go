// Package docker is seatrial's own `docker`: the commands with which Makefiles and tests build, name and
// move images, served by the image store. It has no containers, and never reaches an engine.
package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/shim"
)

// These are Docker's exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 125
	exitInterrupted = 130
)

// client is one call of docker.
type client struct {
	session shim.Session
	shim.Streams
	store *image.Store
	tags  *image.Tags
}

// command declares its flags, and returns what to run once they are parsed.
type command struct {
	// operands are for the usage line. A most of -1 is no limit.
	operands    string
	least, most int
	define      func(c *client, flags *pflag.FlagSet) action
}

type action func(ctx context.Context, args []string) error

var commands = map[string]command{
	"build":          {"PATH | -", 1, 1, (*client).build},
	"images":         {"[REPOSITORY[:TAG]]", 0, 1, (*client).images},
	"inspect":        {"IMAGE...", 1, -1, (*client).inspect},
	"load":           {"", 0, 0, (*client).load},
	"pull":           {"NAME[:TAG|@DIGEST]", 1, 1, (*client).pull},
	"rmi":            {"IMAGE...", 1, -1, (*client).remove},
	"save":           {"IMAGE...", 1, -1, (*client).save},
	"tag":            {"SOURCE TARGET", 2, 2, (*client).tag},
	"info":           {"", 0, 0, (*client).info},
	"version":        {"", 0, 0, (*client).version},
	"context show":   {"", 0, 0, (*client).showContext},
	"buildx version": {"", 0, 0, (*client).buildxVersion},
	"buildx ls":      {"", 0, 0, (*client).listBuilders},
	"buildx inspect": {"[NAME]", 0, 1, (*client).inspectBuilder},
	"buildx create":  {"[CONTEXT]", 0, 1, (*client).createBuilder},
	"buildx use":     {"NAME", 1, 1, (*client).changeBuilder},
	"buildx stop":    {"[NAME]", 0, 1, (*client).changeBuilder},
	"buildx rm":      {"[NAME...]", 0, -1, (*client).changeBuilder},
}

var aliases = map[string]string{
	"buildx build": "build", "buildx b": "build", "builder build": "build", "image build": "build",
	"image ls": "images", "image list": "images", "image inspect": "inspect", "image load": "load", "image pull": "pull",
	"image rm": "rmi", "image remove": "rmi", "image rmi": "rmi", "image save": "save", "image tag": "tag", "system info": "info",
}

// groups are the commands that have subcommands.
var groups = []string{"builder", "buildx", "container", "context", "image", "manifest", "network", "system", "volume"}

// Run is the program. It returns the exit status.
func Run(ctx context.Context, session shim.Session, streams shim.Streams, args []string) int {
	c := &client{session: session, Streams: streams, store: image.OpenStore(session.Cache)}
	err := c.run(ctx, args)
	switch {
	case err == nil, errors.Is(err, pflag.ErrHelp):
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	}
	_, _ = fmt.Fprintln(c.Err, err)
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		return exitUsage
	}
	return exitFailed
}

func (c *client) run(ctx context.Context, args []string) error {
	args, err := c.parseGlobalFlags(args)
	if err != nil || args == nil {
		return err
	}
	name, args := splitCommand(args)
	found, isServed := commands[name]
	if other, isAlias := aliases[name]; isAlias {
		found, isServed = commands[other], true
	}
	switch {
	case name == "", name == "help", slices.Contains(groups, name):
		c.printCommands()
		return nil
	case !isServed:
		return refuseCommand(name)
	}
	flags := newFlagSet(name)
	usage := "Usage:  docker " + name + " [OPTIONS] " + found.operands
	flags.Usage = func() { c.printf("%s\n\nOptions:\n%s", usage, flags.FlagUsages()) }
	act := found.define(c, flags)
	if err := parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() < found.least || found.most >= 0 && flags.NArg() > found.most {
		return fmt.Errorf("docker: 'docker %s' got %d arguments\n\n%s", name, flags.NArg(), usage)
	}
	if c.tags, err = c.store.OpenTags(ctx, c.session.Project); err != nil {
		return err
	}
	defer c.tags.Close()
	return act(ctx, flags.Args())
}

// parseGlobalFlags returns nil if there is no more to do.
func (c *client) parseGlobalFlags(args []string) ([]string, error) {
	flags := newFlagSet("")
	flags.Usage = c.printCommands
	flags.SetInterspersed(false)
	showVersion := flags.BoolP("version", "v", false, "")
	configDir := flags.String("config", "", "")
	engine := flags.StringP("context", "c", defaultName, "")
	ignoreSwitches(flags, "debug,D")
	ignoreValues(flags, "log-level,l")
	refuseValues(flags, "it reaches no engine; "+withoutShim, "host,H")
	if err := parse(flags, args); err != nil {
		return nil, err
	}
	switch {
	case *engine != defaultName:
		return nil, refuse("--context "+*engine, "it reaches no engine; "+withoutShim)
	case *showVersion:
		c.printf("Docker version %s, build %s\n", dockerVersion, buildName)
		return nil, nil
	case *configDir != "":
		// Pulls read the user's logins from there.
		if err := os.Setenv("DOCKER_CONFIG", *configDir); err != nil {
			return nil, err
		}
	}
	return append([]string{}, flags.Args()...), nil
}

// splitCommand returns a command's name, which has two words if the first is a group.
func splitCommand(args []string) (name string, rest []string) {
	if len(args) == 0 {
		return "", nil
	}
	name, rest = args[0], args[1:]
	if !slices.Contains(groups, name) {
		return name, rest
	}
	// buildx takes its own flags before the subcommand too.
	for name == "buildx" && len(rest) > 1 && strings.HasPrefix(rest[0], "-") {
		if rest[0] == "--builder" {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	if len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
		return name, nil
	}
	return name + " " + rest[0], rest[1:]
}

func (c *client) printCommands() {
	c.printf("Usage:  docker COMMAND\n\nThis is seatrial's docker. It builds and keeps images, and has no containers.\n\nCommands:\n")
	for _, name := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(commands)), maps.Keys(aliases)))) {
		c.printf("  %s\n", name)
	}
}

func (c *client) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.Out, format, args...) }

// notef tells the user what seatrial does differently. Scripts read only the standard output.
func (c *client) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(c.Err, "seatrial: "+format+"\n", args...)
}

// find words its error as Docker does, since scripts look for that.
func (c *client) find(nameOrID string) (image.Tag, error) {
	tag, err := c.tags.Find(nameOrID)
	if !errors.Is(err, image.ErrNoSuchImage) {
		return tag, err
	}
	if name, err := image.NormalizeName(nameOrID); err == nil {
		nameOrID = familiar(name)
	}
	return image.Tag{}, fmt.Errorf("%sNo such image: %s", daemonPrefix, nameOrID)
}

const daemonPrefix = "Error response from daemon: "
