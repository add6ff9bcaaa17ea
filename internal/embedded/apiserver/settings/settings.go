// Package settings applies flags and feature gates to Kubernetes' components, and suggests a name for one that is misspelt.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/featuregate"

	"github.com/seatrial/seatrial/internal/project/input"
)

// ParseFlags sets a component's options as its command line would.
func ParseFlags(component string, named cliflag.NamedFlagSets, flags []string) error {
	all := pflag.NewFlagSet(component, pflag.ContinueOnError)
	for _, set := range named.FlagSets {
		all.AddFlagSet(set)
	}
	err := all.Parse(flags)
	if err == nil {
		return nil
	}
	var suggestion string
	if unknown, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
		var known []string
		all.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
		suggestion = input.Suggest(unknown.GetSpecifiedName(), known)
	}
	return fmt.Errorf("configuring %s: %w%s", component, err, suggestion)
}

// SetFeatureGates turns the wanted gates on or off.
func SetFeatureGates(gates featuregate.MutableFeatureGate, wanted map[string]bool) error {
	var known []string
	for name := range gates.GetAll() {
		known = append(known, string(name))
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown gate %q%s", name, input.Suggest(name, known))
		}
	}
	return gates.SetFromMap(wanted)
}
