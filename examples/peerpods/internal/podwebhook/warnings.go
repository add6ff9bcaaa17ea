package podwebhook

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

// warnings tells, for each container, what it asks for and will not get.
func (m Mutator) warnings(pod *corev1.PodSpec) []string {
	var warnings []string
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		if dropped := m.dropped(container.Resources); len(dropped) > 0 {
			warnings = append(warnings, fmt.Sprintf("container %q: dropped %s, which a peer pod's VM does not provide",
				container.Name, strings.Join(dropped, ", ")))
		}
	}
	return warnings
}

func (m Mutator) dropped(resources corev1.ResourceRequirements) []string {
	dropped := sets.New[string]()
	for _, list := range []corev1.ResourceList{resources.Requests, resources.Limits} {
		for name, quantity := range list {
			if !podvm.Provides(name) && name != m.SlotResource && !quantity.IsZero() {
				dropped.Insert(string(name))
			}
		}
	}
	for _, claim := range resources.Claims {
		dropped.Insert("claim " + claim.Name)
	}
	return sets.List(dropped)
}
