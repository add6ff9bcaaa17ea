package controller

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

// accept puts the config's spec in force if it is valid. Retrying cannot mend one that is not,
// so that is a problem to report and no error.
func accept(config *v1alpha1.PeerPodConfig) outcome {
	spec := withDefaults(config.Spec)
	result := validate(spec)
	switch {
	case result.ok:
		config.Status.InForce = spec
	case config.Status.InForce != nil:
		result.message += ". The last valid spec stays in force, with the limit " + config.Status.InForce.Limit
	default:
		result.message += ". Nothing is set up until it is corrected"
	}
	return result
}

// withDefaults fills the fields that are empty. The CRD fills only those that are absent.
func withDefaults(spec v1alpha1.PeerPodConfigSpec) *v1alpha1.PeerPodConfigSpec {
	spec.Limit = cmp.Or(spec.Limit, "1")
	spec.CloudSecretName = cmp.Or(spec.CloudSecretName, "peer-pods-secret")
	spec.ConfigMapName = cmp.Or(spec.ConfigMapName, "peer-pods-cm")
	return spec.DeepCopy()
}

func validate(spec *v1alpha1.PeerPodConfigSpec) outcome {
	if _, err := strconv.ParseUint(spec.Limit, 10, 31); err != nil {
		return problem("InvalidLimit", `spec.limit is %.40q; want a whole number from 0 to %d, such as "10"`, spec.Limit, math.MaxInt32)
	}
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		value := spec.NodeSelector[key]
		if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(faults) > 0 {
			return problem("InvalidNodeSelector", "spec.nodeSelector has %.80q: %.80q, which is no label: %s", key, value, faults[0])
		}
	}
	for _, field := range []struct{ path, name string }{
		{"spec.cloudSecretName", spec.CloudSecretName},
		{"spec.configMapName", spec.ConfigMapName},
	} {
		if faults := validation.IsDNS1123Subdomain(field.name); len(faults) > 0 {
			return problem("InvalidName", "%s is %.80q, which can name no object: %s", field.path, field.name, faults[0])
		}
	}
	return done("InForce", "This config is in force")
}
