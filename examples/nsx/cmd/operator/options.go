package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
)

// The cluster's name goes into paths on NSX.
var clusterSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,254}$`)

type options struct {
	cluster           string
	nsx               nsx.Config
	caFile            string
	maxRetryDelay     time.Duration
	orphanInterval    time.Duration
	leaderElection    bool
	leaderRetryPeriod time.Duration
	probeAddress      string
	metricsAddress    string
}

func parseOptions(flags *flag.FlagSet, arguments []string) (options, error) {
	var o options
	flags.StringVar(&o.cluster, "cluster", "", "this cluster's name on NSX; no other cluster may use it")
	managers := flags.String("nsx-managers", "", "HOST or HOST:PORT of each NSX Manager, with commas between")
	auth := flags.String("nsx-auth", "session", "how to log in: session, basic or bearer")
	loginDir := flags.String("nsx-login-dir", "/etc/nsx/login", "folder with the files username and password, or token")
	flags.StringVar(&o.caFile, "nsx-ca-file", "/etc/nsx/ca/ca.crt", "PEM file with the CA of the NSX Managers")
	flags.DurationVar(&o.nsx.Timeout, "nsx-timeout", 30*time.Second, "time limit of one request to NSX")
	flags.DurationVar(&o.nsx.RetryDelay, "retry-delay", 500*time.Millisecond, "first pause before a call or an account is tried again")
	flags.DurationVar(&o.maxRetryDelay, "max-retry-delay", 2*time.Minute, "longest pause before a failed account is tried again")
	flags.DurationVar(&o.orphanInterval, "orphan-interval", 10*time.Minute, "time between searches for orphans on NSX")
	flags.BoolVar(&o.leaderElection, "leader-elect", true, "act only while holding the lease; turn it off outside a pod")
	flags.DurationVar(&o.leaderRetryPeriod, "leader-retry-period", 2*time.Second, "time between tries to take or renew the lease")
	flags.StringVar(&o.probeAddress, "probe-address", ":8081", "where to serve /healthz and /readyz")
	flags.StringVar(&o.metricsAddress, "metrics-address", "0", "where to serve /metrics, without authentication; 0 is nowhere")
	if err := flags.Parse(arguments); err != nil {
		return o, err
	}

	if !clusterSyntax.MatchString(o.cluster) {
		return o, fmt.Errorf("--cluster is %q; want up to 255 letters, digits and any of . _ : -", o.cluster)
	}
	if min(o.nsx.Timeout, o.nsx.RetryDelay, o.maxRetryDelay, o.orphanInterval, o.leaderRetryPeriod) <= 0 {
		return o, errors.New("--nsx-timeout, --retry-delay, --max-retry-delay, --orphan-interval and --leader-retry-period must be above 0")
	}
	o.nsx.Managers = strings.Fields(strings.ReplaceAll(*managers, ",", " "))
	switch files := os.DirFS(*loginDir); *auth {
	case "session":
		o.nsx.Auth = nsx.Session{Files: files}
	case "basic":
		o.nsx.Auth = nsx.Basic{Files: files}
	case "bearer":
		o.nsx.Auth = nsx.Bearer{Files: files}
	default:
		return o, fmt.Errorf("--nsx-auth is %q; want session, basic or bearer", *auth)
	}
	return o, nil
}
