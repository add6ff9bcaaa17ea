// Package podvm describes the cloud VM that runs a peer pod: its size, and the slot that it takes on a node.
package podvm

import (
	"slices"

	"gopkg.in/inf.v0"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// DefaultRuntimeClass is the runtime class that makes a pod a peer pod.
	DefaultRuntimeClass = "kata-remote"
	// DefaultSlotResource is the extended resource that counts the VMs that a node may start.
	DefaultSlotResource = "kata.peerpods.io/vm"
)

// The annotations from which Kata reads the size of the VM.
const (
	VCPUsAnnotation  = "io.katacontainers.config.hypervisor.default_vcpus"
	MemoryAnnotation = "io.katacontainers.config.hypervisor.default_memory"
	GPUsAnnotation   = "io.katacontainers.config.hypervisor.default_gpus"
)

const (
	gpu      corev1.ResourceName = "nvidia.com/gpu"
	mebibyte                     = 1 << 20
)

// Provides reports whether Size carries the resource over to the VM.
func Provides(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == gpu
}

// Size returns the annotations for a VM that holds all the pod's containers and init containers
// at once. A resource that nothing requests has no annotation, which leaves it to Kata's default.
func Size(pod *corev1.PodSpec) map[string]string {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		add(requests, container.Resources.Requests)
		add(limits, container.Resources.Limits)
	}

	size := map[string]string{}
	if cpu := requests[corev1.ResourceCPU]; cpu.Sign() > 0 {
		size[VCPUsAnnotation] = roundUp(larger(cpu, limits[corev1.ResourceCPU]), 1)
	}
	if memory := requests[corev1.ResourceMemory]; memory.Sign() > 0 {
		size[MemoryAnnotation] = roundUp(larger(memory, limits[corev1.ResourceMemory]), mebibyte)
	}
	if gpus := requests[gpu]; gpus.Sign() > 0 {
		size[GPUsAnnotation] = roundUp(gpus, 1)
	}
	return size
}

func add(total, more corev1.ResourceList) {
	for name, quantity := range more {
		sum := total[name]
		sum.Add(quantity)
		total[name] = sum
	}
}

func larger(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}

// roundUp counts the whole units that hold quantity, in decimals because a sum can overflow an int64.
func roundUp(quantity resource.Quantity, unit int64) string {
	return new(inf.Dec).QuoRound(quantity.AsDec(), inf.NewDec(unit, 0), 0, inf.RoundCeil).String()
}
