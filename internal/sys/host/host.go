// Package host checks what this machine lets the user do, for `seatrial doctor`. It also
// explains errors that come from the machine's limits, and removes files that belong to a
// cluster's users.
package host

import "fmt"

// CheckResult says whether the machine has something that a cluster or a build uses.
type CheckResult struct {
	Name      string
	Available bool
	// Detail says what was found, and what to do if it is not available.
	Detail string
}

func available(name, format string, args ...any) CheckResult {
	return CheckResult{Name: name, Available: true, Detail: fmt.Sprintf(format, args...)}
}

func unavailable(name, format string, args ...any) CheckResult {
	return CheckResult{Name: name, Detail: fmt.Sprintf(format, args...)}
}
