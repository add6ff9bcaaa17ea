// Command bench runs seatrial and its peers in turn, and prints medians and ratios.
// `make bench` runs it from the repository's root.
package main

import (
	"context"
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
	seatrial, chainsaw, envtest, kindImage string
	runs                                   int
	// dir holds seatrial's home and the projects.
	dir string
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
	flag.StringVar(&b.kindImage, "kind-image", "", "kind's node `image`, if not its own")
	flag.IntVar(&b.runs, "runs", 5, "how often each contender runs")
	only := flag.String("only", "", "run only the comparisons whose names match this `regex`")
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

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer func() { _ = table.Flush() }()
	for _, comparison := range []struct {
		name    string
		measure func(context.Context) ([]row, error)
	}{
		{"start", b.start}, {"peerpods", b.peerpods}, {"small", b.smallTests}, {"stock", b.smallTestsWithStockWaits},
		{"edit", b.edit}, {"idle", b.idle}, {"scale", b.scale}, {"record", b.recording},
	} {
		if !chosen.MatchString(comparison.name) {
			continue
		}
		rows, err := comparison.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", comparison.name, err)
		}
		for _, r := range rows {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", comparison.name, r.what, r.figure, r.verdict)
		}
	}
	return nil
}
