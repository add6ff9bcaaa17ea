//go:build machine

package e2e

import "testing"

// Each limit is lowered in a namespace or process of the test's own.
func TestMachineDoctor(t *testing.T) {
	const doctor = "env PATH=$PWD/tools ./seatrial doctor"
	runOnMachine(t, map[string]machineCase{
		"a small, old machine": {
			script: `mount -t tmpfs -o size=50M,uid=65534 none rootfs && export SEATRIAL_HOME=$PWD/rootfs && ulimit -n 1000 &&
echo 'MemAvailable:  200000 kB' >meminfo && mount --bind meminfo /proc/meminfo && ` + asNobody + "setarch --uname-2.6 " + doctor,
			status: 3,
			want: []string{
				"kernel off Linux 2.6.", "user namespaces off", "systempaths=unconfined", "open files off up to 1000", "ulimit -n",
				"free memory off 204 MB", "disk off 52 MB free", "cache prune",
			},
		},
		"Ubuntu's restriction, and a home of another user's": {
			script: `mount -t tmpfs none /proc/sys/kernel && echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns &&
mkdir theirs && export SEATRIAL_HOME=$PWD/theirs && ` + asNobody + doctor,
			status: 3,
			want:   []string{"AppArmor restricts them", "apparmor_restrict_unprivileged_userns=0", "state folder off", "permission denied"},
		},
		"a newuidmap that is not setuid": {
			script: withSubordinateIDs + `mkdir tools && cp "$(command -v newuidmap)" "$(command -v newgidmap)" tools && ` +
				`chmod 755 tools/* &&
export SEATRIAL_HOME=/dev/null && ` + asNobody + doctor,
			status: 3,
			want:   []string{"user namespaces ok", "overlayfs ok", "nftables ok", "user ids off", "must be setuid root"},
		},
		"low limits": {
			script: `mkdir -p a/b c/d e/f && ` + asNobody + `unshare --user --map-root-user sh -c ` +
				`'cd /proc/sys/user && echo 0 >max_user_namespaces && echo 3 >max_inotify_watches &&
cd "$HOME"; ` + doctor + `; ./seatrial test --watch; echo 0 >/proc/sys/user/max_inotify_instances; ./seatrial test --watch'`,
			status: 3,
			want: []string{
				"user namespaces off", "sysctl -w user.max_user_namespaces=",
				"inotify off only 3 watches", "your 3 inotify watches are used up",
				"sysctl -w user.max_inotify_watches=524288", "--watch-ignore", "your 0 inotify instances are used up",
			},
		},
	})
}
