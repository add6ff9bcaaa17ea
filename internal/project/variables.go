package project

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/secret"
)

var (
	// secretName matches the names of variables whose values are masked although no Secret has them.
	secretName = regexp.MustCompile(`(?i)passw|secret|token|credential|(api|access|private)_?key`)
	// locationName matches those among them that only say where a secret is.
	locationName = regexp.MustCompile(`(?i)_(name|namespace|file|path|dir|url)$`)
)

// AddSecretVariables adds to secrets the values of the variables whose names suggest
// a secret, among those given and those of this process.
func AddSecretVariables(secrets *secret.Set, variables map[string]string) {
	for _, variable := range append(os.Environ(), Assignments(variables)...) {
		name, value, _ := strings.Cut(variable, "=")
		if secretName.MatchString(name) && !locationName.MatchString(name) {
			secrets.Add(value)
		}
	}
}

func (p *Project) secrets() *secret.Set {
	secrets := &secret.Set{}
	AddSecretVariables(secrets, p.Variables)
	return secrets
}

// Assignments returns variables as NAME=VALUE, sorted by name.
func Assignments(variables map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		list = append(list, name+"="+variables[name])
	}
	return list
}
