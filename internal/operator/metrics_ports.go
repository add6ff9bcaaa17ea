package operator

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// defaultMetricsPort is controller-runtime's.
const defaultMetricsPort = 8080

// metricsFlag matches a flag such as --metrics-bind-address=:8443 or --metrics-port 8080.
var metricsFlag = regexp.MustCompile(`-metrics[\w-]*(?:addr|address|port)[= ](?:\S*:)?(\d+)(?: |$)`)

// metricsPorts returns the ports that a pod, or a Service in front of it, declares to be for metrics.
func metricsPorts(pod corev1.Pod, services []corev1.Service) []int32 {
	declared := []intstr.IntOrString{intstr.Parse(pod.Annotations["prometheus.io/port"])}
	named := map[string]int32{}
	for _, container := range pod.Spec.Containers {
		for _, match := range metricsFlag.FindAllStringSubmatch(strings.Join(slices.Concat(container.Command, container.Args), " "), -1) {
			declared = append(declared, intstr.Parse(match[1]))
		}
		for _, port := range container.Ports {
			named[port.Name] = port.ContainerPort
			if strings.Contains(port.Name, "metrics") {
				declared = append(declared, intstr.FromInt32(port.ContainerPort))
			}
		}
	}
	declared = append(declared, metricsTargets(pod, services)...)

	var ports []int32
	for _, port := range declared {
		number := port.IntVal
		if port.Type == intstr.String && port.StrVal != "" {
			number = named[port.StrVal]
		}
		if number > 0 && !slices.Contains(ports, number) {
			ports = append(ports, number)
		}
	}
	if len(ports) == 0 {
		return []int32{defaultMetricsPort}
	}
	return ports
}

func metricsTargets(pod corev1.Pod, services []corev1.Service) []intstr.IntOrString {
	var targets []intstr.IntOrString
	for _, service := range services {
		if len(service.Spec.Selector) == 0 || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			continue
		}
		for _, port := range service.Spec.Ports {
			if strings.Contains(service.Name+" "+port.Name, "metrics") {
				targets = append(targets, port.TargetPort)
			}
		}
	}
	return targets
}
