package host

import (
	"errors"
	"slices"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// CheckSystem checks the kernel's features and limits that an embedded cluster uses.
func CheckSystem() []CheckResult {
	return slices.Concat(
		[]CheckResult{checkKernel()},
		checkNamespaces(userns.Available(), probeFeatures),
		[]CheckResult{checkMemoryLimits(), checkInotify(), checkOpenFiles(), checkMemory()},
	)
}

// checkNamespaces returns the results for user namespaces, for each feature inside them, and for user ids.
func checkNamespaces(mapping userns.Mapping, probe func(userns.Mapping) ([]CheckResult, error)) []CheckResult {
	const oneID = "pods have one id, so images that switch users, such as nginx and PostgreSQL, fail"
	ids := available("user ids", "pods have a range of ids, so programs can switch users")
	if mapping.IsSingle() {
		ids = unavailable(ids.Name, "%s; %s", oneID, userns.RangeRemedy)
	}
	features, err := probe(mapping)
	if _, refused := errors.AsType[*userns.HelperError](err); refused {
		ids = unavailable(ids.Name, "%s; %v; newuidmap and newgidmap must be setuid root, and no_new_privs must be off", oneID, err)
		features, err = probe(userns.Single())
	}
	namespaces := available("user namespaces", "they can be made, and may mount /proc and /sys")
	if err != nil {
		namespaces = unavailable(namespaces.Name, "%v", err)
	}
	return slices.Concat([]CheckResult{namespaces}, features, []CheckResult{ids})
}

func checkMemoryLimits() CheckResult {
	const name = "memory limits"
	group, err := cgroup.Delegated()
	if err != nil {
		return unavailable(name, "memory limits are not enforced: %v; with systemd, start seatrial by `systemd-run --user --scope`", err)
	}
	return available(name, "enforced, beneath %s", group)
}
