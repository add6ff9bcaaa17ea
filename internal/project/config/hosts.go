package config

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/project/input"
)

// FirstNode is the target of a host name that leads to no Service.
const FirstNode = "node"

// Hosts maps names, and patterns such as *.example.test, to FirstNode or to a
// Service's NAMESPACE/NAME.
type Hosts map[string]string

// Target returns that of the name itself, or else of the longest pattern that covers it.
func (h Hosts) Target(name string) (target string, found bool) {
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	target, found = h[name]
	for !found && strings.Contains(name, ".") {
		_, name, _ = strings.Cut(name, ".")
		target, found = h["*."+name]
	}
	return target, found
}

// The kinds of a Destination.
const (
	ToService    = "service"
	ToDeployment = "deployment"
	ToPod        = "pod"
)

// Destination is a port in the cluster.
type Destination struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Port is a number or a name.
	Port string `json:"port"`
}

func (d Destination) String() string {
	return fmt.Sprintf("%s/%s/%s:%s", d.Kind, d.Namespace, d.Name, d.Port)
}

var destination = regexp.MustCompile(`^(?:(service|deployment|pod)/)?([a-z0-9-]+)/([a-z0-9][a-z0-9.-]*):([a-z0-9-]+)$`)

// ParseDestination reads [KIND/]NAMESPACE/NAME:PORT.
func ParseDestination(text string) (Destination, error) {
	parts := destination.FindStringSubmatch(text)
	if parts == nil {
		return Destination{}, fmt.Errorf("cannot forward to %q; write a Service as NAMESPACE/NAME:PORT, or put deployment/ or pod/ before that", text)
	}
	if number, err := strconv.Atoi(parts[4]); (err != nil || !isPort(number)) && !strings.ContainsFunc(parts[4], unicode.IsLetter) {
		return Destination{}, fmt.Errorf("cannot forward to %q; the port must be a name, or from 1 to 65535", text)
	}
	return Destination{Kind: cmp.Or(parts[1], ToService), Namespace: parts[2], Name: parts[3], Port: parts[4]}, nil
}

func isPort(number int) bool { return len(validation.IsValidPortNum(number)) == 0 }

// Forward is a port on the user's loopback that leads into the cluster.
type Forward struct {
	Name string      `json:"name"`
	To   Destination `json:"to"`
	// Local is 0 for any free port.
	Local int `json:"local,omitempty"`
}

// Variable is the one in which commands find the forward's address.
func (f Forward) Variable() string {
	return "SEATRIAL_FORWARD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

// hosts reads a mapping, a list of names for the first node, or false.
func (l *loader) hosts(node input.Node, config *Config) {
	config.Hosts = Hosts{}
	names := unique{}
	add := func(name text, target string) {
		lower := strings.ToLower(name.value)
		switch bare := "." + strings.TrimPrefix(lower, "*."); {
		case len(validation.IsDNS1123Subdomain(bare[1:])) > 0 || net.ParseIP(bare[1:]) != nil:
			l.failf(name.at, "%q is not a host name; write one such as api.example.test or *.example.test, with no port", name.value)
		case strings.HasSuffix(bare, ".localhost"):
			l.failf(name.at, "clients never ask a proxy for %q; use a name that ends in .test", name.value)
		case strings.HasSuffix(bare, ".svc") || strings.HasSuffix(bare, ".cluster.local"):
			l.failf(name.at, "the names of Services work without being listed; remove %q", name.value)
		}
		l.claim(names, "host", lower, name.at)
		config.Hosts[lower] = target
	}
	switch value, _ := node.Value(); {
	case value == false:
		config.NoProxy = true
	case node.IsList():
		for _, name := range l.texts(node, `"hosts"`) {
			add(name, FirstNode)
		}
	case !node.IsNull() && !node.IsMapping():
		l.fail(node.Mismatch(`"hosts"`, "a mapping from names to targets, a list of names, or false"))
	}
	for _, key := range node.Keys() {
		name, _ := key.Text()
		target := textOf(node, name)
		namespace, service, _ := strings.Cut(target, "/")
		if target != FirstNode && len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(service)) > 0 {
			l.failf(valueAt(node, name), "%q must lead to %q, or to a Service as NAMESPACE/NAME with no port", name, FirstNode)
		}
		add(text{name, key.Position()}, target)
	}
}

func (l *loader) forwards(node input.Node) []Forward {
	if !node.IsNull() && !node.IsMapping() {
		l.fail(node.Mismatch(`"forward"`, "a mapping such as {api: my-namespace/my-service:80}"))
	}
	var forwards []Forward
	ports := unique{}
	for _, key := range node.Keys() {
		name, _ := key.Text()
		if len(validation.IsDNS1123Label(name)) > 0 {
			l.failf(key.Position(), "a forward's name must be lower-case letters, digits and dashes, not %q", name)
		}
		value, _ := node.Get(name)
		entry := forwardEntry{To: textOf(node, name)}
		if value.IsMapping() && !l.decode(value, "a forward", &entry) {
			continue
		}
		to, err := ParseDestination(entry.To)
		if err != nil {
			l.failf(valueAt(value, "to"), "%v", err)
		}
		if isPort(entry.Local) {
			l.claim(ports, "the local port", strconv.Itoa(entry.Local), valueAt(value, "local"))
		} else if entry.Local != 0 {
			l.failf(valueAt(value, "local"), `"local" must be from 1 to 65535`)
		}
		forwards = append(forwards, Forward{Name: name, To: to, Local: entry.Local})
	}
	return forwards
}
