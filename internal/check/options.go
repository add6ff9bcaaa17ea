package check

// Options are the command line's choices about checks.
type Options struct {
	Cover        CoverOptions
	RBAC, Resync bool
	// NoRecord turns off the timeline and the search for hot loops.
	NoRecord bool
	// FailOnRestart makes a component's restart or panic a failure in place of a warning.
	FailOnRestart bool
	// EvidenceDir gets a folder for each failed test.
	EvidenceDir string
	// EvidencePrefix starts the name of each such folder.
	EvidencePrefix string
}

// CoverOptions are those of --cover.
type CoverOptions struct {
	Enabled bool
	// Merge names other coverage profiles, such as those of unit tests.
	Merge []string
	// Diff is a git revision. If it is set, Min applies to the lines that have changed since.
	Diff string
	// Min is the percentage below which the run fails.
	Min float64
}

// Records reports whether the run records writes. The checks that depend on them override NoRecord.
func (o Options) Records() bool { return !o.NoRecord || o.RBAC || o.Resync }
