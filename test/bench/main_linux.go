// Command bench runs seatrial and its peers in turn, and prints medians and ratios.
// `make bench` and `make test-memory` run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
	"text/tabwriter"
)

// bench is what all comparisons share.
type bench struct {
	seatrial, chainsaw, envtest, kubectl, scaffold, kindImage string
	runs                                                      int
	// dir holds seatrial's home and the projects.
	dir string
}

type comparison struct {
	name    string
	measure func(context.Context) ([]row, error)
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.seatrial, "seatrial", "", "seatrial's `binary`")
	flag.StringVar(&b.chainsaw, "chainsaw", "", "Chainsaw's `binary`")
	flag.StringVar(&b.envtest, "envtest", "", "the `folder` of kube-apiserver and etcd")
	flag.StringVar(&b.kubectl, "kubectl", "", "the real kubectl's `binary`")
	flag.StringVar(&b.scaffold, "scaffold", "", "a `folder` that Kubebuilder and seatrial init have filled, which is edited")
	flag.StringVar(&b.kindImage, "kind-image", "", "kind's node `image`, if not its own")
	flag.IntVar(&b.runs, "runs", 5, "how often each contender runs")
	only := flag.String("only", "", "run only the comparisons whose names match this `regex`")
	memory := flag.Bool("memory", false, "check the bounds on memory instead, and fail if one is passed")
	flag.Parse()
	chosen, err := regexp.Compile(*only)
	if err != nil || b.runs < 1 {
		return fmt.Errorf("-only takes a regex, and -runs a number from 1")
	}
	if b.dir, err = os.MkdirTemp("", "seatrial-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if err := os.Setenv("SEATRIAL_HOME", filepath.Join(b.dir, "home")); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	if *memory {
		missed, err := compare(ctx, b.memoryComparisons(), chosen)
		if missed {
			return errors.Join(err, errors.New("seatrial took more memory than it may"))
		}
		return err
	}
	_, err = compare(ctx, []comparison{
		{"start", b.start}, {"envtest", b.envtestCycle}, {"peerpods", b.peerpods},
		{"small", b.smallTests}, {"stock", b.smallTestsWithStockWaits},
		{"edit", b.edit}, {"idle", b.idle}, {"scale", b.scale}, {"record", b.recording}, {"explore", b.trials},
		{"objects", b.manyObjects}, {"crds", b.manyCRDs}, {"save", b.save}, {"host", b.onHost}, {"kubectl", b.kubectlGet},
	}, chosen)
	return err
}

// compare prints the results of the chosen comparisons, and reports whether one missed a target.
func compare(ctx context.Context, comparisons []comparison, chosen *regexp.Regexp) (missed bool, err error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer func() { _ = table.Flush() }()
	for _, comparison := range comparisons {
		if !chosen.MatchString(comparison.name) {
			continue
		}
		rows, err := comparison.measure(ctx)
		if err != nil {
			return missed, fmt.Errorf("%s: %w", comparison.name, err)
		}
		for _, r := range rows {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", comparison.name, r.what, r.figure, r.verdict)
			missed = missed || r.missed
		}
	}
	return missed, nil
}
