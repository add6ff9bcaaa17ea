package host

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

const leastMemory = 1e9

var (
	oldestKernel    = []int{5, 12}
	availableMemory = regexp.MustCompile(`MemAvailable: +(\d+) kB`)

	inotifyWatches   = inotifyLimit{what: "watches", least: 8192, ample: 524288}
	inotifyInstances = inotifyLimit{what: "instances", least: 128, ample: 512}
)

func kernel() CheckResult {
	var system unix.Utsname
	_ = unix.Uname(&system) // It fails only for a wrong argument.
	release, version := unix.ByteSliceToString(system.Release[:]), make([]int, 2)
	if _, _ = fmt.Sscanf(release, "%d.%d", &version[0], &version[1]); slices.Compare(version, oldestKernel) < 0 {
		return CheckResult{Name: "kernel", Detail: fmt.Sprintf("Linux %s is older than %d.%d; upgrade it, or use --provider kind", release, oldestKernel[0], oldestKernel[1])}
	}
	return CheckResult{Name: "kernel", Available: true, Detail: "Linux " + release}
}

func memory() CheckResult {
	const name = "free memory"
	info, _ := os.ReadFile("/proc/meminfo")
	found := availableMemory.FindSubmatch(info)
	if found == nil {
		return CheckResult{Name: name, Detail: "/proc/meminfo does not tell, and the kubelet reads it too; mount /proc"}
	}
	free, _ := strconv.ParseUint(string(found[1]), 10, 64)
	free *= 1024
	detail, remedy := size(free), "close other programs, or end environments with `seatrial down`"
	if limit, limited := cgroup.OwnLimit(); limited && limit < free {
		free, detail, remedy = limit, "a cgroup allows "+size(limit), "raise that limit, as with Docker's --memory"
	}
	if free < leastMemory {
		return CheckResult{Name: name, Detail: fmt.Sprintf("%s, and a cluster with an operator needs about %s; %s", detail, size(leastMemory), remedy)}
	}
	return CheckResult{Name: name, Available: true, Detail: detail}
}

type inotifyLimit struct {
	what         string
	least, ample int
}

// read returns the lower of the machine's limit and that of our user namespace.
func (l inotifyLimit) read() (setting string, value int) {
	for _, name := range []string{"fs.inotify.max_user_" + l.what, "user.max_inotify_" + l.what} {
		text, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
		if number, err := strconv.Atoi(strings.TrimSpace(string(text))); setting == "" || err == nil && number < value {
			setting, value = name, number
		}
	}
	return setting, value
}

func (l inotifyLimit) remedy() string {
	setting, value := l.read()
	return fmt.Sprintf("sudo sysctl -w %s=%d", setting, max(l.ample, 2*value))
}

// ExplainWatchLimit adds the limit and its remedy to an error from inotify.
func ExplainWatchLimit(err error) error {
	limit := inotifyWatches
	if errors.Is(err, unix.EMFILE) {
		limit = inotifyInstances
	} else if !errors.Is(err, unix.ENOSPC) {
		return err
	}
	_, value := limit.read()
	return fmt.Errorf("your %d inotify %s are used up; raise that: `%s`", value, limit.what, limit.remedy())
}

// inotify also takes one of each, since other programs may hold them all.
func inotify() CheckResult {
	const name, users = "inotify", "; the kubelet, `logs --follow` and `test --watch` need them"
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err == nil {
		_, err = unix.InotifyAddWatch(fd, "/proc/self", unix.IN_DELETE_SELF)
		_ = unix.Close(fd)
	}
	if err != nil {
		return CheckResult{Name: name, Detail: ExplainWatchLimit(err).Error() + users}
	}
	var have, remedies []string
	for _, limit := range []inotifyLimit{inotifyWatches, inotifyInstances} {
		_, value := limit.read()
		if have = append(have, fmt.Sprintf("%d %s", value, limit.what)); value < limit.least {
			remedies = append(remedies, limit.remedy())
		}
	}
	if len(remedies) > 0 {
		return CheckResult{Name: name, Detail: fmt.Sprintf("only %s%s; run `%s`", strings.Join(have, " and "), users, strings.Join(remedies, " && "))}
	}
	return CheckResult{Name: name, Available: true, Detail: strings.Join(have, " and ")}
}
