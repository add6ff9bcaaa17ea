package testrun

import (
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/coverage"
	"github.com/seatrial/seatrial/internal/check/evidence"
	"github.com/seatrial/seatrial/internal/check/fullstore"
	"github.com/seatrial/seatrial/internal/check/hotloops"
	"github.com/seatrial/seatrial/internal/check/panics"
	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/check/restarts"
	"github.com/seatrial/seatrial/internal/check/resync"
	"github.com/seatrial/seatrial/internal/check/timeline"
	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
	"github.com/seatrial/seatrial/internal/suite/command"
)

// registry lists the checks and the test formats.
type registry struct {
	// checks are called, and report, in this order.
	checks []check.Factory
	// formats are tried in this order. The first that handles an entry of seatrial.yaml loads it.
	formats []formatFactory
}

// formatFactory makes a format that applies the command line's selection.
type formatFactory func(Selection) suite.Format

// builtins is where a new check or format gets its line.
func builtins() registry {
	return registry{
		checks: []check.Factory{
			evidence.New,
			timeline.New,
			hotloops.New,
			fullstore.New,
			restarts.New,
			panics.New,
			resync.New,
			rbac.New,
			coverage.New,
		},
		formats: []formatFactory{
			func(s Selection) suite.Format { return command.Format{Filter: s.filter()} },
			func(s Selection) suite.Format { return chainsaw.Format{Flags: s.Chainsaw} },
			func(s Selection) suite.Format { return explore.Format{Filter: s.filter()} },
		},
	}
}
