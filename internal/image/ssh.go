package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// A login other than root needs sudo to reach containerd.
const defaultCtr = `$([ "$(id -u)" = 0 ] || echo sudo -n) ctr`

// OverSSH returns the node at a host. It runs the user's ssh, so that their
// agent and jump hosts work, and refuses a host whose key is not known.
func OverSSH(settings config.SSH, host string) Node {
	options := []string{"-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=yes", "-o", "ConnectTimeout=15", "-T"}
	if settings.KnownHosts != "" {
		options = append(options, "-o", "UserKnownHostsFile="+strconv.Quote(strings.ReplaceAll(settings.KnownHosts, "%", "%%")))
	}
	if settings.Identity != "" {
		options = append(options, "-o", "IdentitiesOnly=yes", "-i", settings.Identity)
	}
	if settings.User != "" {
		options = append(options, "-l", settings.User)
	}
	if settings.Port != 0 {
		options = append(options, "-p", strconv.Itoa(settings.Port))
	}
	return Node{Name: host, Ctr: func(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
		// The arguments need no quoting: they are fixed words and the names of images.
		remote := cmp.Or(settings.Ctr, defaultCtr) + " -n k8s.io " + strings.Join(args, " ")
		var stdout, stderr strings.Builder
		cmd := exec.Command("ssh", slices.Concat(options, []string{"--", host, remote})...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
		if err := process.Run(ctx, cmd); err != nil {
			return "", explainSSH(strings.TrimSpace(stderr.String()), err)
		}
		return stdout.String(), nil
	}}
}

func explainSSH(stderr string, err error) error {
	switch {
	case strings.Contains(stderr, "HOST IDENTIFICATION HAS CHANGED"):
		return errors.New("its host key is not the known one; find out why before you update known_hosts")
	case strings.Contains(stderr, "Host key verification failed"):
		return errors.New(`its host key is not known; add it to ~/.ssh/known_hosts, or to the file that "knownHosts" names`)
	case stderr == "":
		return fmt.Errorf("ssh: %w", err)
	}
	return errors.New(stderr)
}
