package probe

import (
	"github.com/seatrial/seatrial/internal/embedded/network/policy"
	"github.com/seatrial/seatrial/internal/sys/host"
)

func tryPolicies() host.CheckResult {
	result := host.FeatureResult("network policies", "enforced policies", "nf_tables nft_ct", policy.Probe())
	if result.Available {
		result.Detail = "they can be enforced"
	}
	return result
}
