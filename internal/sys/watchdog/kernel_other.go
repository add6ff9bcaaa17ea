//go:build !linux

package watchdog

import "time"

func askKernel(int) (state, time.Duration) { return unknown, 0 }

// Children needs Linux's /proc.
func Children(int) []Child { return nil }
