// Package logs reads and follows the logs of pods, and those that are files on this machine.
package logs

import "time"

// Options say which part of a log to read.
type Options struct {
	Follow bool
	// Previous reads each container's log from before its last restart.
	Previous bool
	// Tail is how many of the lines so far to read of each log; if negative, all.
	Tail int
	// Since, if set, leaves out older lines.
	Since time.Duration
}

func (o Options) since() time.Time {
	if o.Since == 0 {
		return time.Time{}
	}
	return time.Now().Add(-o.Since)
}
