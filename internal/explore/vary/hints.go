package vary

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file guesses what a field means from its name. Hosts and addresses are reserved ones, which lead nowhere.

const exampleImage = "registry.invalid/varied:1"

var (
	countName = regexp.MustCompile(
		`replica|count$|^num|size$|instances|nodes$|members|shards|workers|servers|brokers|pods$|parallelism|completions`)
	portName      = regexp.MustCompile(`ports?$|^portnumber$`)
	idName        = regexp.MustCompile(`^runas(user|group)$|^fsgroup$|^supplementalgroups$|^[ug]id$`)
	measureName   = regexp.MustCompile(`seconds|millis|minutes|timeout|interval|period|delay|ttl|percent|weight|utilization`)
	imageName     = regexp.MustCompile(`image(name|ref)?$`)
	labelsName    = regexp.MustCompile(`(labels|annotations|selector)$`)
	selectorName  = regexp.MustCompile(`^(selector|matchlabels)$`)
	quantityName  = regexp.MustCompile(`(cpu|memory|storage|capacity|sizelimit|(storage|volume|disk)size)$|^(requests|limits)\.`)
	quantityValue = regexp.MustCompile(`^[0-9.]+[KMGT]i$`)
	claimPath     = regexp.MustCompile(`(?i)claim|storage|persist|pvc`)
	referenceName = regexp.MustCompile(
		`(refs?|references?|secrets?|configmaps?|namespaces?|serviceaccount|storageclass)$|` +
			`(secret|configmap|class|account|claim|node|scheduler|volume|issuer)names?$|^(volumemounts|volumedevices|claims)$`)
	// hostAccessName matches the keys that open a node to a pod, which are never added.
	hostAccessName = regexp.MustCompile(`^(privileged|host(Network|PID|IPC|Path|Port))$`)
)

var textHints = []struct {
	name      *regexp.Regexp
	good, bad []string
}{
	{regexp.MustCompile(`(schedule|cron)$`), []string{"0 3 * * *", "30 4 * * 1"}, []string{"every so often"}},
	{regexp.MustCompile(`(timeout|interval|duration|period|ttl|delay|retention)$`), []string{"30s", "2m", "0s"}, []string{"soon"}},
	{regexp.MustCompile(`(url|uri|endpoint)s?$`), nil, []string{"https://varied.invalid", "://not a url"}},
	{regexp.MustCompile(`(cidrs?|ranges)$`), []string{"192.0.2.0/24", "198.51.100.0/24"}, []string{"192.0.2.0/99"}},
	{regexp.MustCompile(`^ips?$|(cluster|balancer|external|host)ips?$|nameservers$`), []string{"192.0.2.1"}, []string{"192.0.2"}},
	{regexp.MustCompile(`(host|hostname|domain|dnsname)s?$`), []string{"varied.invalid", "other.invalid"}, []string{"not a host"}},
	{regexp.MustCompile(`(path|dir|directory)$`), []string{"/varied", "/other"}, nil},
	{regexp.MustCompile(`(loglevel|^level)$`), []string{"debug", "info"}, []string{"chatty"}},
	{regexp.MustCompile(`timezone$`), []string{"Etc/UTC"}, []string{"Nowhere/Land"}},
	{regexp.MustCompile(`version$`), nil, []string{"0.0.1", "not a version"}},
	{portName, []string{"8080"}, []string{"no-such-port"}},
}

// known has values in JSON, by a field's qualified name or its name. Those of a list are for its items. A CRD does not list the
// constants of the Kubernetes types that it embeds, nor say which of their optional fields are needed.
var known = map[string]string{
	"accessmodes":                   `["ReadWriteOnce", "ReadWriteMany"]`,
	"capabilities.add":              `["NET_BIND_SERVICE"]`,
	"capabilities.drop":             `["NET_RAW"]`,
	"containers":                    `[{"name": "varied", "image": "` + exampleImage + `"}]`,
	"dnspolicy":                     `["Default", "ClusterFirst"]`,
	"env":                           `[{"name": "VARIED", "value": "1"}, {"name": "OTHER", "value": "2"}]`,
	"externaltrafficpolicy":         `["Local", "Cluster"]`,
	"fsgroupchangepolicy":           `["OnRootMismatch", "Always"]`,
	"hostaliases":                   `[{"ip": "192.0.2.1", "hostnames": ["varied.invalid"]}]`,
	"imagepullpolicy":               `["IfNotPresent", "Always"]`,
	"internaltrafficpolicy":         `["Local", "Cluster"]`,
	"ipfamilies":                    `["IPv4"]`,
	"ipfamilypolicy":                `["PreferDualStack", "SingleStack"]`,
	"matchexpressions":              `[{"key": "varied.invalid/key", "operator": "DoesNotExist"}]`,
	"matchexpressions.operator":     `["DoesNotExist", "Exists"]`,
	"nodeselectorterms":             `[{"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]}]`,
	"nodeselector.kubernetes.io/os": `["linux"]`,
	"podmanagementpolicy":           `["Parallel", "OrderedReady"]`,
	"preemptionpolicy":              `["PreemptLowerPriority"]`,
	"protocol":                      `["TCP", "UDP"]`,
	"pullpolicy":                    `["IfNotPresent", "Always"]`,
	"restartpolicy":                 `["Always", "OnFailure", "Never"]`,
	"seccompprofile.type":           `["RuntimeDefault", "Unconfined"]`,
	"service.type":                  `["NodePort", "ClusterIP"]`,
	"servicetype":                   `["NodePort", "ClusterIP"]`,
	"sessionaffinity":               `["ClientIP", "None"]`,
	"strategy.type":                 `["Recreate", "RollingUpdate"]`,
	"terminationmessagepolicy":      `["FallbackToLogsOnError", "File"]`,
	"tolerations":                   `[{"key": "varied.invalid/key", "operator": "Exists", "effect": "NoSchedule"}]`,
	"tolerations.effect":            `["NoSchedule", "NoExecute"]`,
	"tolerations.operator":          `["Exists", "Equal"]`,
	"topologykey":                   `["kubernetes.io/hostname"]`,
	"updatestrategy.type":           `["OnDelete", "RollingUpdate"]`,
	"volumemode":                    `["Filesystem"]`,
	"volumes":                       `[{"name": "varied", "emptyDir": {}}]`,
	"whenunsatisfiable":             `["ScheduleAnyway", "DoNotSchedule"]`,
}

// formats has values for the formats that the API server checks. It ignores the others.
var formats = map[string][]string{
	"bsonobjectid":   {"0123456789abcdef01234567"},
	"byte":           {"dmFyaWVk", "b3RoZXI="},
	"cidr":           {"192.0.2.0/24", "198.51.100.0/24"},
	"creditcard":     {"4111111111111111"},
	"date":           {"2020-01-02", "2099-01-02"},
	"date-time":      {"2020-01-02T03:04:05Z", "2099-01-02T03:04:05Z"},
	"datetime":       {"2020-01-02T03:04:05Z", "2099-01-02T03:04:05Z"},
	"duration":       {"30s", "2m", "0s"},
	"email":          {"someone@varied.invalid"},
	"hexcolor":       {"#336699"},
	"hostname":       {"varied.invalid", "other.invalid"},
	"ipv4":           {"192.0.2.1", "192.0.2.2"},
	"ipv6":           {"2001:db8::1", "2001:db8::2"},
	"isbn":           {"0000000000"},
	"isbn10":         {"0000000000"},
	"isbn13":         {"9780000000002"},
	"k8s-long-name":  {"varied", "other"},
	"k8s-short-name": {"varied", "other"},
	"mac":            {"02:00:00:00:00:01"},
	"rgbcolor":       {"rgb(1,2,3)"},
	"ssn":            {"000-00-0000"},
	"uri":            {"https://varied.invalid", "https://other.invalid"},
	"uuid":           {"00000000-0000-4000-8000-000000000001"},
	"uuid3":          {"00000000-0000-3000-8000-000000000001"},
	"uuid4":          {"00000000-0000-4000-8000-000000000001"},
	"uuid5":          {"00000000-0000-5000-8000-000000000001"},
}

// examples returns the known values for a field. They may not fit, if a CRD uses the name for something else.
func examples(f *field) []candidate {
	text, isKnown := known[f.qualifiedName()]
	if !isKnown {
		text, isKnown = known[f.name]
	}
	if !isKnown {
		return nil
	}
	values, _ := decode([]byte(text)).([]any)
	return proposals(false, slices.DeleteFunc(values, func(value any) bool { return needsFormat(f, value) })...)
}

// needsFormat reports whether a value has a string where the schema asks for a format.
func needsFormat(f *field, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			if needsFormat(f.child(key), value[key]) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return needsFormat(f.item(0), item) })
	}
	return formats[f.schema.Format] != nil
}

// mapKeys returns the keys that may be added to a map.
func mapKeys(f *field) []string {
	prefix := "varied"
	switch {
	case f.name == "nodeselector":
		return []string{"kubernetes.io/os"}
	case (f.name == "requests" || f.name == "limits") && claimPath.MatchString(f.path):
		return []string{"storage"}
	case f.name == "requests" || f.name == "limits":
		return []string{"memory", "cpu", "ephemeral-storage"}
	case labelsName.MatchString(f.name):
		prefix = "varied.invalid/key"
	}
	keys := []string{prefix}
	for i := 2; i <= maxEntries; i++ {
		keys = append(keys, fmt.Sprint(prefix, i))
	}
	return keys
}

func isCount(name string) bool {
	return countName.MatchString(name) && !portName.MatchString(name) && !measureName.MatchString(name)
}

func isLabel(f *field) bool {
	return mapValues(f.parent.schema) != nil && labelsName.MatchString(f.parent.name) && f.parent.name != "nodeselector"
}

func isQuantity(f *field, current string) bool {
	// controller-gen gives every quantity a pattern with these suffixes.
	return strings.Contains(f.schema.Pattern, "[KMGTPE]i") || quantityValue.MatchString(current) ||
		quantityName.MatchString(f.qualifiedName())
}

// isReference reports whether a field names another object, so that a value which is made up names nothing.
func isReference(f *field) bool {
	if f.parent == nil {
		return false
	}
	if referenceName.MatchString(f.name) || (f.parent.name == "nodeselector" && mapValues(f.parent.schema) != nil) {
		return true
	}
	return (f.name == "name" || f.name == "key" || f.name == "kind") && isReference(f.parent)
}
