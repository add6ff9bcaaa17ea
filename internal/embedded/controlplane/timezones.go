package controlplane

// The control plane's root filesystem has no time zones. The API server and the
// controller manager need them for a CronJob's timeZone.
import _ "time/tzdata"
