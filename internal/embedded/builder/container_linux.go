package builder

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/sys/user"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// With one user id, apt cannot hand its downloads to the user _apt, and would stop.
const (
	aptConfigPath = "/dev/.apt.conf"
	aptConfig     = `APT::Sandbox::User "root";` + "\n"
)

// container is ready to be launched.
type container struct {
	spec launch.Spec
	// lower has the image's folders, and upper gets the command's changes.
	lower []string
	upper string
}

func (b *builder) prepare(ctx context.Context, network []networkFile) (*container, error) {
	lower, err := b.stack(ctx, b.Step.Layers)
	if err != nil {
		return nil, err
	}
	mounts, err := b.mounts(ctx, network)
	if err != nil {
		return nil, err
	}
	// The mount points get a layer of their own, which keeps them out of the command's.
	points, err := b.scratch.record(lower, func(root string) error { return makeMountPoints(root, mounts) })
	if err != nil {
		return nil, err
	}
	o, err := b.scratch.mountOverlay(slices.Concat([]string{points}, lower))
	if err != nil {
		return nil, err
	}
	process, err := b.process(o.root)
	if err != nil {
		return nil, err
	}
	spec := launch.Spec{Task: launch.Start, Filesystem: launch.Filesystem{Root: o.root, Mounts: mounts}, Process: process}
	return &container{spec: spec, lower: lower, upper: o.upper}, nil
}

// process has the privileges that Docker gives.
func (b *builder) process(root string) (launch.Process, error) {
	account, err := lookUpUser(root, b.Step.User)
	if err != nil {
		return launch.Process{}, err
	}
	p := launch.Process{
		Args: b.Step.Args, Dir: path.Join("/", b.Step.Dir),
		UID: account.Uid, GID: account.Gid, Groups: append(account.Sgids, account.Gid),
		SingleID: b.SingleID, Capabilities: launch.DefaultCapabilities, Seccomp: true,
	}
	slices.Sort(p.Groups)
	p.Groups = slices.Compact(p.Groups)
	defaults := []string{"PATH=" + launch.DefaultPath, "HOME=" + account.Home}
	if b.SingleID {
		defaults = append(defaults, "APT_CONFIG="+aptConfigPath)
	} else if highest := max(p.UID, slices.Max(p.Groups)); !userns.Own().Has(highest) {
		return p, beyondRange(highest)
	}
	p.Env = launch.Environment(slices.Concat(defaults, b.Step.Env))
	return p, nil
}

// lookUpUser reads a USER instruction's value with the files of the image that is mounted at root.
func lookUpUser(root, name string) (*user.ExecUser, error) {
	passwd, err := securejoin.SecureJoin(root, "/etc/passwd")
	if err != nil {
		return nil, err
	}
	groups, err := securejoin.SecureJoin(root, "/etc/group")
	if err != nil {
		return nil, err
	}
	name = cmp.Or(name, "0")
	defaults := &user.ExecUser{Home: "/"}
	// Root needs no entry, as in an image that is built from scratch.
	if account, _, _ := strings.Cut(name, ":"); account == "root" || account == "0" {
		name, defaults.Home = "0"+name[len(account):], "/root"
	}
	account, err := user.GetExecUserPath(name, defaults, passwd, groups)
	if err != nil {
		return nil, fmt.Errorf("finding USER %s in the image: %w", name, err)
	}
	return account, nil
}

func beyondRange(id int) error {
	return fmt.Errorf("the id %d is beyond your range of subordinate ids; use one below 65535, "+
		"or widen the range in /etc/subuid and /etc/subgid", id)
}
