package manifests

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

const (
	daemonName = "peerpodconfig-ctrl-caa-daemon"
	// A container reads its environment once. This annotation replaces the pods when a source comes or goes.
	missingSettingsAnnotation = "confidentialcontainers.org/missing-settings"
)

// Daemon returns the daemon's DaemonSet. missing names the sources of its environment that do not exist.
func Daemon(namespace, image string, spec v1alpha1.PeerPodConfigSpec, missing []string) *unstructured.Unstructured {
	container := corev1ac.Container().
		WithName("daemon").
		WithImage(image).
		WithEnvFrom(
			corev1ac.EnvFromSource().WithSecretRef(corev1ac.SecretEnvSource().WithName(spec.CloudSecretName).WithOptional(true)),
			corev1ac.EnvFromSource().WithConfigMapRef(corev1ac.ConfigMapEnvSource().WithName(spec.ConfigMapName).WithOptional(true)),
		).
		WithResources(corev1ac.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("10m"),
			corev1.ResourceMemory: resource.MustParse("16Mi"),
		})).
		// The real daemon enters each pod's network namespace, to build a tunnel from there to its VM.
		WithSecurityContext(corev1ac.SecurityContext().WithPrivileged(true).WithRunAsUser(0)).
		WithVolumeMounts(
			corev1ac.VolumeMount().WithName("peerpod").WithMountPath("/run/peerpod"),
			corev1ac.VolumeMount().WithName("netns").WithMountPath("/run/netns").
				WithMountPropagation(corev1.MountPropagationHostToContainer),
			corev1ac.VolumeMount().WithName("ssh-key").WithMountPath("/root/.ssh").WithReadOnly(true),
			corev1ac.VolumeMount().WithName("registry-auth").WithMountPath("/root/containers").WithReadOnly(true),
		)

	labels := map[string]string{"name": daemonName}
	pod := corev1ac.PodTemplateSpec().
		WithLabels(labels).
		WithAnnotations(map[string]string{missingSettingsAnnotation: strings.Join(missing, ", ")}).
		WithSpec(corev1ac.PodSpec().
			WithNodeSelector(spec.NodeSelector).
			WithHostNetwork(true).
			WithDNSPolicy(corev1.DNSClusterFirstWithHostNet).
			WithTerminationGracePeriodSeconds(10).
			WithContainers(container).
			WithVolumes(
				hostDirectory("peerpod", "/run/peerpod"),
				hostDirectory("netns", "/run/netns"),
				optionalSecret("ssh-key", "ssh-key-secret"),
				optionalSecret("registry-auth", "auth-json-secret"),
			))

	return managed(appsv1ac.DaemonSet(daemonName, namespace).WithSpec(appsv1ac.DaemonSetSpec().
		WithSelector(metav1ac.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(pod)))
}

func hostDirectory(name, path string) *corev1ac.VolumeApplyConfiguration {
	source := corev1ac.HostPathVolumeSource().WithPath(path).WithType(corev1.HostPathDirectoryOrCreate)
	return corev1ac.Volume().WithName(name).WithHostPath(source)
}

func optionalSecret(name, secret string) *corev1ac.VolumeApplyConfiguration {
	source := corev1ac.SecretVolumeSource().WithSecretName(secret).WithOptional(true).WithDefaultMode(0o600)
	return corev1ac.Volume().WithName(name).WithSecret(source)
}
