//go:build machine

package e2e

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/rogpeppe/go-internal/txtar"
)

// dockerfileCase is a file of testdata/dockerfiles, which holds a build's context. Lines of its comment may start with:
//
//	target: STAGE
//	arg: NAME=VALUE
//	prepare: COMMAND           runs in the context, to make what a txtar cannot hold
//	unlike podman: KEY=VALUE   is a file or setting in which podman departs from Docker, with the value that we want
//
// The argument SITE is the address of the buildSite.
type dockerfileCase struct {
	name, context, target string
	args, unlikePodman    map[string]string
}

func loadDockerfileCase(t *testing.T, home nobodysHome, file string) dockerfileCase {
	c := dockerfileCase{args: map[string]string{}, unlikePodman: map[string]string{}}
	c.name = strings.TrimSuffix(filepath.Base(file), ".txtar")
	c.context = filepath.Join(home.dir, "cases", c.name)
	archive := must(txtar.ParseFile(file))
	for _, file := range archive.Files {
		home.write(t, path.Join("cases", c.name, file.Name), string(file.Data))
		if strings.Contains(string(file.Data), "ARG SITE") {
			c.args["SITE"] = home.site.url
		}
	}
	for line := range strings.SplitSeq(string(archive.Comment), "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "target":
			c.target = value
		case "arg":
			name, value, _ := strings.Cut(value, "=")
			c.args[name] = value
		case "unlike podman":
			name, value, _ := strings.Cut(value, "=")
			c.unlikePodman[name] = value
		case "prepare":
			cmd := exec.Command("sh", "-c", value)
			cmd.Dir = c.context
			outputOf(t, cmd)
		}
	}
	return c
}

// agreeWithPodman builds each case as an ordinary user with no engine, and as root with podman. podman then unpacks both
// images, so seatrial's layers are read by code that is not its own.
func agreeWithPodman(t *testing.T, site *buildSite) {
	home := site.newHome(t)
	var cases []dockerfileCase
	var images []map[string]any
	for _, file := range must(filepath.Glob("testdata/dockerfiles/*.txtar")) {
		c := loadDockerfileCase(t, home, file)
		entry := map[string]any{"name": c.name, "dockerfile": filepath.Join(c.context, "Dockerfile"), "args": c.args}
		if c.target != "" {
			entry["target"] = c.target
		}
		cases, images = append(cases, c), append(images, entry)
	}
	home.write(t, "cases/seatrial.yaml", site.project(string(must(json.Marshal(images)))))
	home.write(t, "cluster/seatrial.yaml", "apiVersion: seatrial/v1\n")
	home.giveAway(t)
	load := `seatrial image load cases --provider existing --kubeconfig "$KUBECONFIG" --registry ` + site.host + "/ours"
	loaded := outputOf(t, home.command(withSubordinateIDs, asNobody, "seatrial", "run", "cluster", "--", "sh", "-c", load))
	built := map[string]string{}
	for line := range strings.Lines(loaded) {
		if fields := strings.Fields(line); len(fields) == 2 {
			built[fields[0]] = fields[1]
		}
	}

	engine := installPodman(t, site)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ours, theirs := built[c.name], engine.build(t, c)
			outputOf(t, engine.command("pull", "--tls-verify=false", ours))
			outputOf(t, engine.command("push", "--tls-verify=false", theirs))
			want := engine.describe(t, theirs)
			maps.Copy(want, c.unlikePodman)
			if diff := cmp.Diff(want, engine.describe(t, ours)); diff != "" {
				t.Errorf("the images differ (-podman +seatrial):\n%s", diff)
			}
		})
	}
}

// podman is conda-forge's, since Debian's is too old for here-documents. It has a store of its own.
type podman struct {
	dir  string
	site *buildSite
}

const (
	podmanStorage = "[storage]\ndriver = \"overlay\"\ngraphroot = \"%[1]s/graph\"\nrunroot = \"%[1]s/run\"\n"
	// Its own limits are higher than root may set on some machines.
	podmanSettings = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
runtime = "%[1]s/prefix/bin/runc"
tmp_dir = "%[1]s/engine"
`
)

func installPodman(t *testing.T, site *buildSite) podman {
	p := podman{dir: publicDir(t), site: site}
	outputOf(t, exec.Command("micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge",
		"--prefix", filepath.Join(p.dir, "prefix"), "podman=5.8.*"))
	must(0, os.WriteFile(filepath.Join(p.dir, "storage.conf"), fmt.Appendf(nil, podmanStorage, p.dir), 0o600))
	must(0, os.WriteFile(filepath.Join(p.dir, "containers.conf"), fmt.Appendf(nil, podmanSettings, p.dir), 0o600))
	for _, base := range []string{"busybox", "debian"} {
		outputOf(t, p.command("pull", "--tls-verify=false", site.host+"/library/"+base))
		outputOf(t, p.command("tag", site.host+"/library/"+base, "docker.io/library/"+base))
	}
	return p
}

func (p podman) command(args ...string) *exec.Cmd { return p.script(`exec podman "$@"`, args...) }

// script has a mount namespace of its own, so that podman's mounts end with it.
func (p podman) script(text string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-ec", text, "sh"}, args...)...)
	cmd.Env = []string{
		"PATH=" + p.dir + "/prefix/bin:" + os.Getenv("PATH"), "HOME=" + p.dir, "TMPDIR=" + p.dir, "HTTPS_PROXY=" + p.site.url,
		"CONTAINERS_STORAGE_CONF=" + p.dir + "/storage.conf", "CONTAINERS_CONF=" + p.dir + "/containers.conf",
		"PODMAN_IGNORE_CGROUPSV1_WARNING=1",
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	return cmd
}

func (p podman) build(t *testing.T, c dockerfileCase) (tag string) {
	tag = p.site.host + "/podman/" + c.name
	// OCI's format has no place for SHELL, HEALTHCHECK or ONBUILD.
	args := []string{"build", "--format=docker", "--identity-label=false", "--pull=never", "--network=host"}
	args = append(args, "--layers=false", "--tag", tag, "--target", c.target)
	for name, value := range c.args {
		args = append(args, "--build-arg", name+"="+value)
	}
	outputOf(t, p.command(append(args, c.context)...))
	return tag
}

// describe returns an image's files by their paths, and its settings by their names.
func (p podman) describe(t *testing.T, image string) map[string]string {
	file := must(must(remote.Image(must(name.ParseReference(image)))).ConfigFile())
	file.Config.Hostname = "" // podman's is that of the build's container.
	var settings map[string]json.RawMessage
	must(0, json.Unmarshal(must(json.Marshal(file.Config)), &settings))
	described := p.files(t, image)
	described["platform"], described["author"] = file.Platform().String(), file.Author
	for key, value := range settings {
		described[key] = string(value)
	}
	return described
}

// files describes all of each file but its times, by path.
func (p podman) files(t *testing.T, image string) map[string]string {
	const list = `tar --create --sort=name --numeric-owner --xattrs --xattrs-include='*' -C "$(podman image mount "$1")" .`
	files := map[string]string{}
	for archive := tar.NewReader(strings.NewReader(outputOf(t, p.script(list, image)))); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(0, err)
		text := fmt.Sprintf("%v %d:%d %s", header.FileInfo().Mode(), header.Uid, header.Gid, header.Linkname)
		if content := must(io.ReadAll(archive)); len(content) > 300 {
			text += fmt.Sprintf("%x", sha256.Sum256(content))
		} else {
			text += string(content)
		}
		for _, record := range slices.Sorted(maps.Keys(header.PAXRecords)) {
			if strings.HasPrefix(record, "SCHILY.xattr.") {
				text += fmt.Sprintf(" %s=%q", record, header.PAXRecords[record])
			}
		}
		if name := path.Join("/", header.Name); name != "/" {
			files[name] = strings.TrimSuffix(text, " ")
		}
	}
}
