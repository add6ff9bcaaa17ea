package userns

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"syscall"
)

const containerRemedy = "Start the container with: " +
	"--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"

// maskedPath matches a mount over a file or folder that the kernel fills.
var maskedPath = regexp.MustCompile(` /(proc/\w+|sys/firmware) `)

// ExplainRefusal adds the cause and the remedy to an error from making or
// first using a user namespace. Other errors are returned as they are.
func ExplainRefusal(err error) error { return ExplainRefusalTo("the embedded cluster", err) }

// ExplainRefusalTo is ExplainRefusal for something else that needs them.
func ExplainRefusalTo(what string, err error) error {
	for _, refusal := range []syscall.Errno{syscall.EPERM, syscall.EACCES, syscall.ENOSPC, syscall.EINVAL, syscall.ENOSYS, syscall.EUSERS} {
		if errors.Is(err, refusal) {
			cause, remedy := diagnose(read, refusal)
			return fmt.Errorf("%s needs user namespaces, and %s (%w).\n%s", what, cause, err, remedy)
		}
	}
	return err
}

func diagnose(read func(path string) string, refusal syscall.Errno) (cause, remedy string) {
	switch {
	case read("/proc/self/uid_map") == "" && refusal == syscall.EINVAL:
		return "this kernel was built without them", "Use a kernel with CONFIG_USER_NS."
	case refusal == syscall.ENOSPC || read("/proc/sys/user/max_user_namespaces") == "0":
		return "the limit user.max_user_namespaces allows no more", "Raise it: sudo sysctl -w user.max_user_namespaces=15000"
	case read("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		return "they are turned off for ordinary users", "Turn them on: sudo sysctl -w kernel.unprivileged_userns_clone=1"
	case read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts them", "Lift that: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	case strings.Contains(read("/proc/self/status"), "Seccomp:\t2"):
		return "this process runs under a seccomp filter, as in a container", containerRemedy
	case maskedPath.MatchString(read("/proc/self/mountinfo")):
		return "they cannot mount /proc or /sys while parts of those are hidden, as in a container", containerRemedy
	}
	return "this machine refuses them",
		"`unshare --user --map-root-user --mount --pid --fork --mount-proc true` must succeed here; " +
			"a chroot, a container or a security module can prevent it."
}
