package builder

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// networkFile is a file of /etc that a runtime provides.
type networkFile struct{ path, content string }

// networkFiles are copies of the machine's, since the command is in the machine's network.
func (b *builder) networkFiles() ([]networkFile, error) {
	var hosts, resolver []byte
	if !b.Step.NoNetwork {
		var hostsErr, resolverErr error
		hosts, hostsErr = readIfPresent("/etc/hosts")
		resolver, resolverErr = readIfPresent("/etc/resolv.conf")
		if err := errors.Join(hostsErr, resolverErr); err != nil {
			return nil, err
		}
	}
	var lines strings.Builder
	for _, line := range b.Step.Hosts {
		lines.WriteString(line + "\n")
	}
	lines.WriteString("127.0.0.1 localhost " + hostname + "\n")
	lines.Write(hosts)
	return []networkFile{
		{"/etc/hosts", lines.String()},
		{"/etc/resolv.conf", string(resolver)},
		{"/etc/hostname", hostname + "\n"},
	}, nil
}

func readIfPresent(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
