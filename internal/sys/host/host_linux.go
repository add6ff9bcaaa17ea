package host

import (
	"errors"
	"slices"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// CheckSystem checks the kernel's features and limits that an embedded cluster uses.
func CheckSystem() []CheckResult {
	return slices.Concat(
		[]CheckResult{checkKernel()},
		checkNamespaces(userns.Available(), probeFeatures, probePod),
		[]CheckResult{checkInotify(), checkOpenFiles(), checkMemory()},
	)
}

// checkNamespaces returns the results for user namespaces, for each feature inside them, and for pods' ids and limits.
func checkNamespaces(
	mapping userns.Mapping, probe func(userns.Mapping) ([]CheckResult, error), tryPod func(userns.Mapping) PodFailures,
) []CheckResult {
	const oneID = "pods have one id, so images that switch users, such as nginx and PostgreSQL, fail"
	ids := available("user ids", "pods have a range of ids, so programs can switch users")
	if mapping.IsSingle() {
		ids = unavailable(ids.Name, "%s; %s", oneID, userns.RangeRemedy)
	}
	features, err := probe(mapping)
	if _, refused := errors.AsType[*userns.HelperError](err); refused {
		ids = unavailable(ids.Name, "%s; %v; newuidmap and newgidmap must be setuid root, and no_new_privs must be off", oneID, err)
		mapping = userns.Single()
		features, err = probe(mapping)
	}
	namespaces := available("user namespaces", "they can be made, and may mount /proc and /sys")
	if err != nil {
		return []CheckResult{unavailable(namespaces.Name, "%v", err), ids}
	}
	return slices.Concat([]CheckResult{namespaces}, features, []CheckResult{ids}, podResults(tryPod(mapping)))
}
