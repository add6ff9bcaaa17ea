package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

func TestFlagsSetOnlyWhatIsGiven(t *testing.T) {
	var f testFlags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.register(set)
	const line = "--cover-min=80% --assert-timeout=1m --template=false --cluster=a=k:c,b=l --selector=a=1 --selector=b -v"
	if err := set.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	if err := f.complete(); err != nil {
		t.Fatal(err)
	}
	overrides := f.Chainsaw.Overrides
	for name, c := range map[string]struct{ got, want any }{
		"coverage":       {f.Checks.Cover.Enabled, true},
		"its minimum":    {f.Checks.Cover.Min, 80.0},
		"assert timeout": {overrides.Timeouts.Assert.Duration, time.Minute},
		"apply timeout":  {overrides.Timeouts.Apply == nil, true},
		"template":       {overrides.Template, new(false)},
		"skip delete":    {overrides.SkipDelete, (*bool)(nil)},
		"clusters":       {overrides.Clusters, map[string]spec.Cluster{"a": {Kubeconfig: "k", Context: "c"}, "b": {Kubeconfig: "l"}}},
		"labels":         {f.Chainsaw.Labels.String(), "a=1,b"},
		"warnings":       {f.Chainsaw.AllWarnings, true},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
