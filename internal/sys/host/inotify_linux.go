package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

type inotifyLimit struct {
	what                 string
	minimum, recommended int
}

var (
	inotifyWatches   = inotifyLimit{what: "watches", minimum: 8192, recommended: 524288}
	inotifyInstances = inotifyLimit{what: "instances", minimum: 128, recommended: 512}

	procSys = os.DirFS("/proc/sys")
)

// read returns the lower of the machine's limit and our user namespace's, and the command that raises it.
func (l inotifyLimit) read(sysctls fs.FS) (value int, remedy string) {
	setting := "fs.inotify.max_user_" + l.what
	value, _ = readSysctl(sysctls, setting)
	inNamespace := "user.max_inotify_" + l.what
	if lower, err := readSysctl(sysctls, inNamespace); err == nil && lower < value {
		setting, value = inNamespace, lower
	}
	return value, fmt.Sprintf("sudo sysctl -w %s=%d", setting, max(l.recommended, 2*value))
}

func readSysctl(sysctls fs.FS, name string) (int, error) {
	text, err := fs.ReadFile(sysctls, strings.ReplaceAll(name, ".", "/"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// ExplainWatchLimit turns an error from inotify into one that names the limit and says how to raise it.
func ExplainWatchLimit(err error) error { return explainWatchLimit(procSys, err) }

func explainWatchLimit(sysctls fs.FS, err error) error {
	var limit inotifyLimit
	switch {
	case errors.Is(err, unix.EMFILE):
		limit = inotifyInstances
	case errors.Is(err, unix.ENOSPC):
		limit = inotifyWatches
	default:
		return err
	}
	value, remedy := limit.read(sysctls)
	return fmt.Errorf("your %d inotify %s are used up; raise that: `%s`", value, limit.what, remedy)
}

func checkInotify() CheckResult { return inotifyResult(procSys, tryInotify()) }

// tryInotify takes an instance and a watch, since other programs may have used them all.
func tryInotify() error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	_, err = unix.InotifyAddWatch(fd, "/proc/self", unix.IN_DELETE_SELF)
	return err
}

func inotifyResult(sysctls fs.FS, failure error) CheckResult {
	const name, users = "inotify", "the kubelet, `logs --follow` and `test --watch` need them"
	if failure != nil {
		return unavailable(name, "%v; %s", explainWatchLimit(sysctls, failure), users)
	}
	var have, remedies []string
	for _, limit := range []inotifyLimit{inotifyWatches, inotifyInstances} {
		value, remedy := limit.read(sysctls)
		have = append(have, fmt.Sprintf("%d %s", value, limit.what))
		if value < limit.minimum {
			remedies = append(remedies, remedy)
		}
	}
	if len(remedies) > 0 {
		return unavailable(name, "only %s; %s; run `%s`", strings.Join(have, " and "), users, strings.Join(remedies, " && "))
	}
	return available(name, "%s", strings.Join(have, " and "))
}
