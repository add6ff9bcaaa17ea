package cri

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/sys/capability"
	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
)

const allCapabilities = ^uint64(0)

// processSpec merges what the pod asks for with what the image says.
func (c *container) processSpec(singleID bool) (launch.Process, error) {
	security := c.security()
	p := launch.Process{
		Args: c.command(), Dir: path.Clean("/" + cmp.Or(c.config.GetWorkingDir(), c.image.Config.WorkingDir)),
		Terminal: c.config.GetTty(), SingleID: singleID, NoNewPrivileges: security.GetNoNewPrivs(),
		Capabilities: capabilities(security),
	}
	if len(p.Args) == 0 {
		return p, errors.New(`no command specified: give the container a "command", or the image a "path"`)
	}
	if profile := security.GetSeccomp(); profile != nil && !security.GetPrivileged() {
		if profile.GetProfileType() == cri.SecurityProfile_Localhost {
			return p, errors.New("the embedded cluster has no Localhost seccomp profiles; use RuntimeDefault")
		}
		p.Seccomp = profile.GetProfileType() == cri.SecurityProfile_RuntimeDefault
	}
	account, err := c.account(c.path("root"))
	if err != nil {
		return p, err
	}
	p.UID, p.GID, p.Groups = account.Uid, account.Gid, account.Sgids
	hostname, err := os.ReadFile(c.sandbox.path("hostname"))
	if err != nil {
		return p, err
	}
	p.Env = c.environment(strings.TrimSpace(string(hostname)), account.Home)
	return p, nil
}

// command applies Kubernetes' rule: a command replaces the image's entrypoint and
// its arguments, and arguments alone replace only the image's arguments.
func (c *container) command() []string {
	command, args := c.config.GetCommand(), c.config.GetArgs()
	switch {
	case len(command) > 0:
		return slices.Concat(command, args)
	case len(args) > 0:
		return slices.Concat(c.image.Config.Entrypoint, args)
	}
	return slices.Concat(c.image.Config.Entrypoint, c.image.Config.Cmd)
}

// account looks the container's user up in the files of its image, which is mounted at root.
func (c *container) account(root string) (*user.ExecUser, error) {
	passwd, err := securejoin.SecureJoin(root, "/etc/passwd")
	if err != nil {
		return nil, err
	}
	groups, err := securejoin.SecureJoin(root, "/etc/group")
	if err != nil {
		return nil, err
	}
	security := c.security()
	imageUser, imageGroup, _ := strings.Cut(c.image.Config.User, ":")
	name := cmp.Or(security.GetRunAsUsername(), imageUser, "0")
	if uid := security.GetRunAsUser(); uid != nil {
		name = strconv.FormatInt(uid.GetValue(), 10)
	}
	account, err := user.GetExecUserPath(name, &user.ExecUser{Home: "/"}, passwd, groups)
	if err != nil {
		return nil, fmt.Errorf("finding user %q in the image: %w", name, err)
	}
	if gid := security.GetRunAsGroup(); gid != nil {
		account.Gid = int(gid.GetValue())
	} else if name == imageUser && imageGroup != "" {
		withGroup, err := user.GetExecUserPath(c.image.Config.User, nil, passwd, groups)
		if err != nil {
			return nil, fmt.Errorf("finding group %q in the image: %w", imageGroup, err)
		}
		account.Gid = withGroup.Gid
	}
	if security.GetSupplementalGroupsPolicy() == cri.SupplementalGroupsPolicy_Strict {
		account.Sgids = nil
	}
	account.Sgids = append(account.Sgids, account.Gid)
	for _, gid := range security.GetSupplementalGroups() {
		account.Sgids = append(account.Sgids, int(gid))
	}
	slices.Sort(account.Sgids)
	account.Sgids = slices.Compact(account.Sgids)
	return account, nil
}

// environment returns the defaults, overridden by the image's variables and then by the pod's.
func (c *container) environment(hostname, home string) [][]byte {
	entries := []string{"PATH=" + launch.DefaultPath, "HOSTNAME=" + hostname, "HOME=" + home}
	if c.config.GetTty() {
		entries = append(entries, "TERM=xterm")
	}
	entries = append(entries, c.image.Config.Env...)
	for _, variable := range c.config.GetEnvs() {
		entries = append(entries, variable.GetKey()+"="+string(variable.GetValue()))
	}
	return launch.Environment(entries)
}

func capabilities(security *cri.LinuxContainerSecurityContext) uint64 {
	if security.GetPrivileged() {
		return allCapabilities
	}
	add, addAll := capabilityBits(security.GetCapabilities().GetAddCapabilities())
	drop, dropAll := capabilityBits(security.GetCapabilities().GetDropCapabilities())
	base := launch.DefaultCapabilities
	if dropAll {
		base = 0
	} else if addAll {
		base = allCapabilities
	}
	return (base | add) &^ drop
}

func capabilityBits(names []string) (bits uint64, all bool) {
	for _, name := range names {
		name = strings.TrimPrefix(strings.ToLower(name), "cap_")
		all = all || name == "all"
		for _, known := range capability.ListKnown() {
			if known.String() == name {
				bits |= 1 << known
			}
		}
	}
	return bits, all
}

func (c *container) stopSignal() syscall.Signal {
	name := c.image.Config.StopSignal
	if chosen := c.config.GetStopSignal(); chosen != cri.Signal_SIGNAL_RUNTIME_DEFAULT {
		name = strings.TrimPrefix(chosen.String(), "SIGNAL_")
	}
	if number, err := strconv.Atoi(name); err == nil {
		return syscall.Signal(number)
	}
	return cmp.Or(unix.SignalNum("SIG"+strings.TrimPrefix(strings.ToUpper(name), "SIG")), syscall.SIGTERM)
}
