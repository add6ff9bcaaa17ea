package docker

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

const (
	withoutShim = "for a real engine, leave docker out of the shims"
	useKindLoad = "use `kind load docker-image`, which needs no registry"

	// adviceKey annotates a flag that is refused.
	adviceKey = "advice"
	noEffect  = "has no effect"
)

// usageError is a command or flag that is wrong, or that the shim does not have.
type usageError string

func (e usageError) Error() string { return string(e) }

func refuse(what, advice string) error {
	return usageError(fmt.Sprintf("seatrial's docker does not support %s: %s", what, advice))
}

func refuseCommand(name string) error {
	advice := "`docker help` lists what it has; " + withoutShim
	switch name[strings.LastIndex(name, " ")+1:] {
	case "push":
		advice = useKindLoad + "; " + withoutShim
	case "run", "create", "start":
		advice = "it has no containers; start a pod with `kubectl run`, or leave docker out of the shims"
	case "exec", "cp", "ps", "logs", "stop", "kill", "restart":
		advice = "it has no containers, and the cluster's nodes are none either; use kubectl, or leave docker out of the shims"
	case "login", "logout":
		advice = "pulls use the logins in Docker's config.json; log in beforehand, without the shims"
	case "prune":
		advice = "run `seatrial cache prune` afterwards"
	case "bake":
		advice = "call `docker build` for each image; " + withoutShim
	}
	if strings.HasPrefix(name, "network") || strings.HasPrefix(name, "volume") {
		advice = "it has only images, and the cluster is on no network of Docker's; " + withoutShim
	}
	return refuse("`docker "+name+"`", advice)
}

func newFlagSet(command string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(strings.TrimSpace("docker "+command), pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parse also fails on a flag that was declared as refused.
func parse(flags *pflag.FlagSet, args []string) error {
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return err
	}
	if err != nil {
		return usageError(fmt.Sprintf("seatrial's docker: %v; `%s --help` lists the flags that it has", err, flags.Name()))
	}
	var refused []error
	flags.Visit(func(flag *pflag.Flag) {
		if advice := flag.Annotations[adviceKey]; advice != nil && flag.Value.String() != "false" {
			refused = append(refused, refuse("--"+flag.Name, advice[0]))
		}
	})
	return errors.Join(refused...)
}

// In these four, a flag is written as "name" or as "name,n".

func ignoreSwitches(flags *pflag.FlagSet, names ...string) {
	for _, both := range names {
		name, short, _ := strings.Cut(both, ",")
		flags.BoolP(name, short, false, noEffect)
	}
}

func ignoreValues(flags *pflag.FlagSet, names ...string) {
	for _, both := range names {
		name, short, _ := strings.Cut(both, ",")
		flags.StringP(name, short, "", noEffect)
	}
}

func refuseSwitches(flags *pflag.FlagSet, advice string, names ...string) {
	ignoreSwitches(flags, names...)
	markRefused(flags, advice, names)
}

func refuseValues(flags *pflag.FlagSet, advice string, names ...string) {
	ignoreValues(flags, names...)
	markRefused(flags, advice, names)
}

func markRefused(flags *pflag.FlagSet, advice string, names []string) {
	for _, both := range names {
		name, _, _ := strings.Cut(both, ",")
		flag := flags.Lookup(name)
		flag.Hidden, flag.Annotations = true, map[string][]string{adviceKey: {advice}}
	}
}
