package host

import (
	"errors"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

func TestKernelResult(t *testing.T) {
	for _, release := range []string{"5.12.0", "5.15.0-91-generic", "6.0.9"} {
		wantResult(t, kernelResult(release), true, "Linux "+release+" should work, but seatrial is tested only from 6.1 on")
	}
	for _, release := range []string{"6.1.0", "10.0"} {
		wantResult(t, kernelResult(release), true, "Linux "+release)
	}
	for _, release := range []string{"5.4.0-150-generic", "5.11.22", "4.19.0", "odd"} {
		wantResult(t, kernelResult(release), false, "Linux "+release+" is older than 5.12; upgrade it, or use --provider kind")
	}
}

func TestMemoryResult(t *testing.T) {
	const (
		plenty = "MemTotal:        8000000 kB\nMemFree:          100000 kB\nMemAvailable:    4000000 kB\n"
		needs  = ", and a cluster with an operator needs about 1.0 GB; "
	)
	wantResult(t, memoryResult(plenty, 0, false), true, "4.1 GB")
	wantResult(t, memoryResult(plenty, 9e9, true), true, "4.1 GB")
	wantResult(t, memoryResult(plenty, 2e9, true), true, "a cgroup allows 2.0 GB")
	wantResult(t, memoryResult(plenty, 5e8, true), false, "a cgroup allows 500 MB"+needs+"raise that limit, as with Docker's --memory")
	wantResult(t, memoryResult("MemAvailable: 500000 kB\n", 0, false), false, "512 MB"+needs+"close other programs...")
	wantResult(t, memoryResult("", 0, false), false, "/proc/meminfo does not tell...")
}

func TestInotifyResult(t *testing.T) {
	const users = "; the kubelet, `logs --follow` and `test --watch` need them"
	sysctls := fstest.MapFS{
		"fs/inotify/max_user_watches":   {Data: []byte("600000\n")},
		"fs/inotify/max_user_instances": {Data: []byte("128\n")},
		"user/max_inotify_watches":      {Data: []byte("2147483647\n")},
	}
	wantResult(t, inotifyResult(sysctls, nil), true, "600000 watches and 128 instances")
	wantResult(t, inotifyResult(sysctls, unix.ENOSPC), false,
		"your 600000 inotify watches are used up; raise that: `sudo sysctl -w fs.inotify.max_user_watches=1200000`"+users)
	wantResult(t, inotifyResult(sysctls, unix.EMFILE), false,
		"your 128 inotify instances are used up; raise that: `sudo sysctl -w fs.inotify.max_user_instances=512`"+users)
	wantResult(t, inotifyResult(sysctls, unix.ENOSYS), false, "function not implemented"+users)

	sysctls["user/max_inotify_instances"] = &fstest.MapFile{Data: []byte("4\n")}
	wantResult(t, inotifyResult(sysctls, nil), false,
		"only 600000 watches and 4 instances"+users+"; run `sudo sysctl -w user.max_inotify_instances=512`")
}

func TestFeatureResult(t *testing.T) {
	wantResult(t, FeatureResult("veth", "pods' networks", "veth", nil), true, "for pods' networks")
	wantResult(t, FeatureResult("veth", "pods' networks", "veth", unix.ENODEV), false,
		"pods' networks need it: no such device; run `sudo modprobe -a veth`, outside any container, or use --provider kind")
}

func TestCheckNamespaces(t *testing.T) {
	const oneID = "pods have one id, so images that switch users, such as nginx and PostgreSQL, fail; "
	// fakeProbe gives each error in turn, and one feature with a nil error.
	fakeProbe := func(errs ...error) func(userns.Mapping) ([]CheckResult, error) {
		return func(userns.Mapping) ([]CheckResult, error) {
			err := errs[0]
			errs = errs[1:]
			if err != nil {
				return nil, err
			}
			return []CheckResult{available("veth", "works")}, nil
		}
	}
	fakePod := func(userns.Mapping) PodFailures { return PodFailures{CPU: "no controller"} }
	refused := checkNamespaces(userns.Single(), fakeProbe(errors.New("refused")), fakePod)
	retried := checkNamespaces(userns.Single(), fakeProbe(&userns.HelperError{}, nil), fakePod)
	if len(refused) != 2 || len(retried) != 6 {
		t.Fatalf("got %+v and %+v", refused, retried)
	}
	wantResult(t, refused[0], false, "refused")
	wantResult(t, refused[1], false, oneID+"install newuidmap...")
	wantResult(t, retried[0], true, "they can be made...")
	wantResult(t, retried[1], true, "works")
	wantResult(t, retried[2], false, oneID+"; newuidmap and newgidmap must be setuid root...")
	wantResult(t, retried[3], true, "pods can run as any user...")
	wantResult(t, retried[4], true, "enforced, and containers see their own cgroup")
	wantResult(t, retried[5], false, "not enforced: no controller")
}
