package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	brokerPort  = 5672
	metricsPort = 9090

	// The broker reads its settings when it starts, so their checksum is part of the pod template.
	checksumAnnotation = "flawed.example.com/settings"
)

func (r *reconciler) applyDeployment(
	ctx context.Context, broker *Broker, requests corev1.ResourceList, settingsChanged bool,
) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{ObjectMeta: childMeta(broker, "")}
	err := r.apply(ctx, broker, deployment, func() {
		checksum := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", broker.Spec.Settings)))
		if r.defect == "skipped-rollout" && !settingsChanged && deployment.ResourceVersion != "" {
			checksum = deployment.Spec.Template.Annotations[checksumAnnotation]
		}
		// The API server's defaults are spelt out, so that an unchanged spec compares as equal and is not written.
		deployment.Spec = appsv1.DeploymentSpec{
			Replicas: new(broker.Spec.Replicas),
			Selector: &metav1.LabelSelector{MatchLabels: labelsOf(broker)},
			Strategy: appsv1.DeploymentStrategy{
				Type: appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{
					MaxSurge: new(intstr.FromString("100%")), MaxUnavailable: new(intstr.FromInt32(0)),
				},
			},
			RevisionHistoryLimit:    new(int32(10)),
			ProgressDeadlineSeconds: new(int32(600)),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(broker), Annotations: map[string]string{checksumAnnotation: checksum}},
				Spec:       podSpec(broker, requests),
			},
		}
	})
	return deployment, err
}

func podSpec(broker *Broker, requests corev1.ResourceList) corev1.PodSpec {
	settings := corev1.LocalObjectReference{Name: broker.Name + "-settings"}
	return corev1.PodSpec{
		Containers: []corev1.Container{{
			Name:                     "broker",
			Image:                    "example.com/broker:1.0",
			ImagePullPolicy:          corev1.PullIfNotPresent,
			Args:                     []string{"--log-level=" + broker.Spec.LogLevel, "--password-file=/auth/password"},
			EnvFrom:                  []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: settings}}},
			Resources:                corev1.ResourceRequirements{Requests: requests},
			VolumeMounts:             []corev1.VolumeMount{{Name: "auth", MountPath: "/auth"}},
			TerminationMessagePath:   corev1.TerminationMessagePathDefault,
			TerminationMessagePolicy: corev1.TerminationMessageReadFile,
		}},
		Volumes: []corev1.Volume{{Name: "auth", VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: broker.Name + "-auth", DefaultMode: new(corev1.SecretVolumeSourceDefaultMode)},
		}}},
		ServiceAccountName:            broker.Name,
		DeprecatedServiceAccount:      broker.Name,
		TerminationGracePeriodSeconds: new(int64(1)),
		RestartPolicy:                 corev1.RestartPolicyAlways,
		DNSPolicy:                     corev1.DNSClusterFirst,
		SchedulerName:                 corev1.DefaultSchedulerName,
		SecurityContext:               &corev1.PodSecurityContext{},
	}
}

func (r *reconciler) requests(broker *Broker) (corev1.ResourceList, error) {
	if broker.Spec.Resources == nil && r.defect != "nil-resources" {
		return nil, nil
	}
	memory := broker.Spec.Resources.Memory
	if memory == "" {
		return nil, nil
	}
	quantity, err := resource.ParseQuantity(memory)
	if err != nil || quantity.Sign() < 0 {
		return nil, fmt.Errorf("spec.resources.memory is %q; set it to a quantity such as 64Mi", memory)
	}
	return corev1.ResourceList{corev1.ResourceMemory: quantity}, nil
}

func rolledOut(deployment *appsv1.Deployment) bool {
	want, status := *deployment.Spec.Replicas, deployment.Status
	return status.ObservedGeneration == deployment.Generation &&
		status.Replicas == want && status.UpdatedReplicas == want && status.ReadyReplicas == want
}
