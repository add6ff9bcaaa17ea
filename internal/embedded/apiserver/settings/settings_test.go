package settings

import (
	"strings"
	"testing"

	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/featuregate"
)

func TestParseFlags(t *testing.T) {
	var named cliflag.NamedFlagSets
	port := named.FlagSet("serving").Int("secure-port", 0, "")
	profiling := named.FlagSet("debugging").Bool("profiling", true, "")

	if err := ParseFlags("it", named, []string{"--secure-port=1", "--profiling=false", "--secure-port=2"}); err != nil {
		t.Fatal(err)
	}
	if *port != 2 || *profiling {
		t.Errorf("the port is %d, and profiling %t", *port, *profiling)
	}
	for flag, want := range map[string]string{
		"--secure-prot=1":   `unknown flag: --secure-prot; did you mean "secure-port"?`,
		"--something-else":  `unknown flag: --something-else`,
		"--secure-port=any": `invalid argument "any" for "--secure-port" flag: strconv.ParseInt: parsing "any": invalid syntax`,
	} {
		if err := ParseFlags("it", named, []string{flag}); err == nil || err.Error() != "configuring it: "+want {
			t.Errorf("%s gives %v, want %s", flag, err, want)
		}
	}
}

func TestSetFeatureGates(t *testing.T) {
	gates := featuregate.NewFeatureGate()
	err := gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		"Sidecars": {PreRelease: featuregate.Alpha},
		"Finished": {PreRelease: featuregate.GA, Default: true, LockToDefault: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := SetFeatureGates(gates, map[string]bool{"Sidecars": true}); err != nil || !gates.Enabled("Sidecars") {
		t.Errorf("the gate is on: %t; error %v", gates.Enabled("Sidecars"), err)
	}
	for name, want := range map[string]string{"Sidecar": `unknown gate "Sidecar"; did you mean "Sidecars"?`, "Finished": "locked to true"} {
		if err := SetFeatureGates(gates, map[string]bool{name: false}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", name, err, want)
		}
	}
}
