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

// Target returns where a name leads. An exact entry wins, and then the longest pattern that matches.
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
		const advice = "write a Service as NAMESPACE/NAME:PORT, or put deployment/ or pod/ before that"
		return Destination{}, fmt.Errorf("cannot forward to %q; %s", text, advice)
	}
	if !isPortOrName(parts[4]) {
		return Destination{}, fmt.Errorf("cannot forward to %q; the port must be a name, or from 1 to 65535", text)
	}
	return Destination{Kind: cmp.Or(parts[1], ToService), Namespace: parts[2], Name: parts[3], Port: parts[4]}, nil
}

func isPortOrName(text string) bool {
	if number, err := strconv.Atoi(text); err == nil {
		return isPort(number)
	}
	return strings.ContainsFunc(text, unicode.IsLetter)
}

func isPort(number int) bool { return len(validation.IsValidPortNum(number)) == 0 }

// Forward is a port on the user's loopback that leads into the cluster.
type Forward struct {
	Name string      `json:"name"`
	To   Destination `json:"to"`
	// Local is 0 for any free port.
	Local int `json:"local,omitempty"`
}

// Variable names the environment variable in which commands find the forward's address.
func (f Forward) Variable() string {
	return "SEATRIAL_FORWARD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

// hosts reads a mapping, a list of names for the first node, or false.
func (l *loader) hosts(node input.Node, config *Config) {
	config.Hosts = Hosts{}
	names := unique{}
	add := func(name text, target string) {
		lower := strings.ToLower(name.value)
		l.checkHostName(name)
		l.checkUnique(names, "host", lower, name.at)
		config.Hosts[lower] = target
	}
	value, _ := node.Value()
	switch {
	case value == false:
		config.NoProxy = true
	case node.IsList():
		for _, name := range l.texts(node, `"hosts"`) {
			add(name, FirstNode)
		}
	case !node.IsNull() && !node.IsMapping():
		l.fail(node.Mismatch(`"hosts"`, "a mapping from names to targets, a list of names, or false"))
	}
	for key, value := range node.All() {
		name, _ := key.Text()
		target, _ := value.Text()
		namespace, service, _ := strings.Cut(target, "/")
		if target != FirstNode && len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(service)) > 0 {
			l.failf(value.Position(), "%q must lead to %q, or to a Service as NAMESPACE/NAME with no port", name, FirstNode)
		}
		add(text{name, key.Position()}, target)
	}
}

func (l *loader) checkHostName(name text) {
	domain := strings.TrimPrefix(strings.ToLower(name.value), "*.")
	isIn := func(zone string) bool { return domain == zone || strings.HasSuffix(domain, "."+zone) }
	switch {
	case len(validation.IsDNS1123Subdomain(domain)) > 0 || net.ParseIP(domain) != nil:
		l.failf(name.at, "%q is not a host name; write one such as api.example.test or *.example.test, with no port", name.value)
	case isIn("localhost"):
		l.failf(name.at, "clients never ask a proxy for %q; use a name that ends in .test", name.value)
	case isIn("svc") || isIn("cluster.local"):
		l.failf(name.at, "the names of Services work without being listed; remove %q", name.value)
	}
}

func (l *loader) forwards(node input.Node) []Forward {
	if !node.IsNull() && !node.IsMapping() {
		l.fail(node.Mismatch(`"forward"`, "a mapping such as {api: my-namespace/my-service:80}"))
	}
	var forwards []Forward
	ports := unique{}
	for key, value := range node.All() {
		name, _ := key.Text()
		if len(validation.IsDNS1123Label(name)) > 0 {
			l.failf(key.Position(), "a forward's name must be lower-case letters, digits and dashes, not %q", name)
		}
		var entry forwardEntry
		entry.To, _ = value.Text()
		if value.IsMapping() && !l.decode(value, "a forward", &entry) {
			continue
		}
		to, err := ParseDestination(entry.To)
		if err != nil {
			l.failf(valueAt(value, "to"), "%v", err)
		}
		if isPort(entry.Local) {
			l.checkUnique(ports, "the local port", strconv.Itoa(entry.Local), valueAt(value, "local"))
		} else if entry.Local != 0 {
			l.failf(valueAt(value, "local"), `"local" must be from 1 to 65535`)
		}
		forwards = append(forwards, Forward{Name: name, To: to, Local: entry.Local})
	}
	return forwards
}
