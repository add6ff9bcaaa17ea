package testrun

import (
	"testing"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

func TestSeveralClustersAreTheDefaultOnlyWhereThatIsSafe(t *testing.T) {
	const affordable = 3
	serial, concurrent, script := suite.Test{SelfContained: true}, suite.Test{SelfContained: true, Concurrent: true}, suite.Test{}
	two := []suite.Test{serial, serial}
	for name, c := range map[string]struct {
		tests   []suite.Test
		entry   config.Suite
		forward config.Forward
		options TestOptions
		want    int
	}{
		"one for each serial test": {tests: []suite.Test{serial, concurrent, serial}, want: 2},
		"no more than fit":         {tests: []suite.Test{serial, serial, serial, serial}, want: affordable},
		"concurrent tests":         {tests: []suite.Test{concurrent, concurrent}, want: 1},
		"a script":                 {tests: []suite.Test{serial, serial, script}, want: 1},
		"a setup command":          {tests: two, entry: config.Suite{Setup: make([]config.Command, 1)}, want: 1},
		"a fixed local port":       {tests: two, forward: config.Forward{Local: 8080}, want: 1},
		"failing fast":             {tests: two, options: TestOptions{Options: suite.Options{FailFast: new(true)}}, want: 1},
		"more than there are":      {tests: []suite.Test{script, script}, options: TestOptions{Clusters: 5}, want: 2},
	} {
		f := newFixture(t)
		settings := &config.Config{Dir: f.dir, Cluster: config.Cluster{Provider: "fake-linked"}, Forwards: []config.Forward{c.forward}}
		p := project.New(settings, config.Options{})
		run := testRun{options: c.options, plan: plan{{loadedSuite{&fakeSuite{tests: c.tests}, c.entry}, p}}}
		if got, err := run.clusterCount(environment.Manager{Home: f.home}, p, affordable); err != nil || got != c.want {
			t.Errorf("%s: got %d and %v, want %d", name, got, err, c.want)
		}
	}
}
