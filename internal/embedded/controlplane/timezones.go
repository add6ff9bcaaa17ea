package controlplane

import (
	// The control plane's root filesystem has no time zones. The API server and the
	// controller manager need them for a CronJob's timeZone.
	_ "time/tzdata"
)
