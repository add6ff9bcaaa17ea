package manifests

import (
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

func TestDaemonHasWhatTheRealOneNeeds(t *testing.T) {
	var set appsv1.DaemonSet
	content := Daemon("team", "image", v1alpha1.PeerPodConfigSpec{}, nil).Object
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &set); err != nil {
		t.Fatal(err)
	}
	pod := set.Spec.Template.Spec
	container := pod.Containers[0]
	if security := container.SecurityContext; !pod.HostNetwork || !*security.Privileged || *security.RunAsUser != 0 {
		t.Errorf("got hostNetwork %t and %v, want privileged root on the host's network", pod.HostNetwork, security)
	}
	sources := map[string]string{}
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			sources[volume.Name] = volume.HostPath.Path
		} else {
			sources[volume.Name] = volume.Secret.SecretName
		}
	}
	mounted := map[string]string{}
	for _, mount := range container.VolumeMounts {
		mounted[mount.MountPath] = sources[mount.Name]
		if mount.MountPath == "/run/netns" && *mount.MountPropagation != corev1.MountPropagationHostToContainer {
			t.Error("the daemon would not see the network namespaces of later pods")
		}
	}
	want := map[string]string{
		"/run/peerpod": "/run/peerpod", "/run/netns": "/run/netns", "/root/.ssh": "ssh-key-secret", "/root/containers": "auth-json-secret",
	}
	if !maps.Equal(mounted, want) {
		t.Errorf("got the mounts %v, want %v", mounted, want)
	}
}
