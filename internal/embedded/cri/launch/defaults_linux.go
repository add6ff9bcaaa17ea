package launch

import (
	"strings"

	"golang.org/x/sys/unix"
)

// DefaultPath is PATH in an image that sets none.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// DefaultCapabilities are those that Docker and containerd give.
const DefaultCapabilities uint64 = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FSETID | 1<<unix.CAP_FOWNER |
	1<<unix.CAP_MKNOD | 1<<unix.CAP_NET_RAW | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETFCAP |
	1<<unix.CAP_SETPCAP | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_SYS_CHROOT | 1<<unix.CAP_KILL | 1<<unix.CAP_AUDIT_WRITE

// Environment makes Process.Env of entries, of which a later one replaces an earlier one with its name.
func Environment(entries []string) [][]byte {
	var env [][]byte
	index := map[string]int{}
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		if i, seen := index[name]; seen {
			env[i] = []byte(entry)
		} else {
			index[name] = len(env)
			env = append(env, []byte(entry))
		}
	}
	return env
}
