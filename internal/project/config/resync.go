package config

import (
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Resync tunes --check-resync.
type Resync struct {
	// Deployments are the operators, as NAMESPACE/NAME. With none, they are found.
	Deployments []string
	// Quiet is the least time for which nothing must happen for an operator to count as settled.
	Quiet time.Duration
	// Patience is how long a suspected finding is waited for.
	Patience time.Duration
	At       input.Position
}

func (l *loader) resync(document input.Node) Resync {
	node, found := document.Get("resync")
	entry := defaultResync
	resync := Resync{At: input.Position{File: document.File}}
	if found && l.decode(node, `"resync"`, &entry) {
		resync.At = valueAt(node, "deployments")
	}
	resync.Quiet = entry.Quiet
	if resync.Quiet <= 0 || resync.Quiet > time.Minute {
		l.failf(valueAt(node, "quiet"), `"quiet" must be longer than 0s, and a minute at most`)
	}
	resync.Patience = l.patience(entry.Patience, node)
	resync.Deployments = l.deployments(entry.Deployments)
	return resync
}

func (l *loader) patience(patience time.Duration, parent input.Node) time.Duration {
	if patience <= 0 || patience > 10*time.Minute {
		l.failf(valueAt(parent, "patience"), `"patience" must be longer than 0s, and ten minutes at most`)
	}
	return patience
}

func (l *loader) deployments(node input.Node) []string {
	var names []string
	for _, name := range l.texts(node, `"deployments"`) {
		names = append(names, name.value)
		if strings.Count(name.value, "/") != 1 {
			l.failf(name.at, "name a Deployment as NAMESPACE/NAME, not %q", name.value)
		}
	}
	return names
}
