package cri

import (
	"os"
	"path"
	"regexp"
	"strings"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/api/control"
)

var (
	// fromObjects matches the kubelet's folders for volumes that hold the content of API objects.
	fromObjects = regexp.MustCompile(`/volumes/kubernetes\.io~(secret|configmap|projected|downward-api)/`)
	// kubeletsOwn matches the mounts that no volume asks for: /etc/hosts and the termination log.
	kubeletsOwn = regexp.MustCompile(`/pods/[^/]+/(etc-hosts$|containers/)`)
)

// readVolumes returns a container's mounts, for a command on the user's machine.
func readVolumes(mounts []*cri.Mount) []control.HostVolume {
	var volumes []control.HostVolume
	for _, mount := range mounts {
		source := mount.GetHostPath()
		if kubeletsOwn.MatchString(source) {
			continue
		}
		volume := control.HostVolume{Path: path.Clean("/" + mount.GetContainerPath()), Files: map[string][]byte{}}
		// A subPath does not show the kind of its volume.
		info, err := os.Stat(source)
		isSingleFile := err == nil && info.Mode().IsRegular() && strings.Contains(source, "/volume-subpaths/")
		volume.Scratch = !isSingleFile && !fromObjects.MatchString(source)
		if !volume.Scratch {
			readFiles(source, ".", volume.Files)
		}
		volumes = append(volumes, volume)
	}
	return volumes
}

// readFiles follows the kubelet's links, and leaves out the folders that they lead into. What the
// kubelet replaces meanwhile is read the next time.
func readFiles(root, name string, into map[string][]byte) {
	entries, err := os.ReadDir(path.Join(root, name))
	if err != nil {
		if content, err := os.ReadFile(path.Join(root, name)); err == nil {
			into[name] = content
		}
		return
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "..") {
			readFiles(root, path.Join(name, entry.Name()), into)
		}
	}
}
