package config

import (
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Explore tunes `seatrial explore`.
type Explore struct {
	// Deployments are the operators, as NAMESPACE/NAME. With none, they are found.
	Deployments []string
	Samples     []Path
	// State has no Script if the operator keeps nothing outside the cluster.
	State    Command
	Patience time.Duration
	// Accept has the reason for each accepted finding, by its ID.
	Accept map[string]string
	At     input.Position
}

func (l *loader) explore(document input.Node, resync Resync) Explore {
	node, found := document.Get("explore")
	entry := defaultExplore
	explore := Explore{Deployments: resync.Deployments, At: resync.At}
	if found && l.decode(node, `"explore"`, &entry) && !entry.Deployments.IsNull() {
		explore.Deployments, explore.At = l.deployments(entry.Deployments), valueAt(node, "deployments")
	}
	explore.Samples = l.paths(entry.Samples, `"samples"`)
	explore.Patience = l.patience(entry.Patience, node)
	if entry.State != "" {
		explore.State = Command{Script: entry.State, At: valueAt(node, "state")}
	}
	for _, item := range entry.Accept {
		var accepted acceptedEntry
		if !l.decode(item, "an accepted finding", &accepted) {
			continue
		}
		if accepted.ID == "" || strings.TrimSpace(accepted.Reason) == "" {
			l.failf(item.Position(), `an accepted finding needs an "id" and a "reason"`)
		}
		if explore.Accept == nil {
			explore.Accept = map[string]string{}
		}
		explore.Accept[accepted.ID] = accepted.Reason
	}
	return explore
}
