package standalone

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"strings"

	"go.etcd.io/etcd/pkg/v3/flags"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdmain"
	"go.etcd.io/etcd/server/v3/storage/wal"

	"github.com/seatrial/seatrial/internal/envtest/early"
)

// etcd allocates two files of this size in advance. Its default is 64 MB.
const walSegmentBytes = 4 << 20

func runEtcd(args []string) int {
	dir, _ := flagValue(args, "data-dir")
	endWithTest(early.Etcd, dir)
	wal.SegmentSizeBytes = walSegmentBytes
	etcdmain.Main(slices.Concat([]string{early.Etcd}, quickElection(args, os.Getenv), modernFlags(args)))
	return 0
}

// quickElection returns the flags with which a lone member elects itself at once, and not within a second.
func quickElection(args []string, getenv func(string) string) []string {
	for _, name := range []string{"heartbeat-interval", "election-timeout", "initial-cluster"} {
		if _, given := flagValue(args, name); given || getenv(flags.FlagToEnv("ETCD", name)) != "" {
			return nil
		}
	}
	return []string{"--heartbeat-interval=10", "--election-timeout=50"}
}

// gateOfFlag has the flags of etcd 3.5 that have become feature gates.
var gateOfFlag = map[string]string{
	"initial-corrupt-check":             "InitialCorruptCheck",
	"compact-hash-check-enabled":        "CompactHashCheck",
	"enable-lease-checkpoint":           "LeaseCheckpoint",
	"enable-lease-checkpoint-persist":   "LeaseCheckpointPersist",
	"stop-grpc-service-on-defrag":       "StopGRPCServiceOnDefrag",
	"txn-mode-write-with-shared-buffer": "TxnModeWriteWithSharedBuffer",
}

// modernFlags rewrites the --experimental flags of the etcd that setup-envtest downloads, which the linked one has renamed.
func modernFlags(args []string) []string {
	known := flag.NewFlagSet(early.Etcd, flag.ContinueOnError)
	embed.NewConfig().AddFlags(known)
	var modern []string
	for _, arg := range args {
		rest, isExperimental := strings.CutPrefix(arg, "--experimental-")
		name, value, _ := strings.Cut(rest, "=")
		switch {
		case isExperimental && known.Lookup(name) != nil:
			arg = "--" + rest
		case isExperimental && gateOfFlag[name] != "":
			arg = "--feature-gates=" + gateOfFlag[name] + "=" + cmp.Or(value, "true")
		}
		modern = append(modern, arg)
	}
	return modern
}
