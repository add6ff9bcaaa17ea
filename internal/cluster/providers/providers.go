// Package providers registers every provider of clusters. It is imported for that effect.
package providers

import (
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/command"
	"github.com/seatrial/seatrial/internal/cluster/embedded"
	"github.com/seatrial/seatrial/internal/cluster/existing"
	"github.com/seatrial/seatrial/internal/cluster/kind"
)

func init() {
	cluster.Register(
		// The first is the one that can be deleted even if the environment's state is lost.
		embedded.Provider,
		kind.Provider,
		existing.Provider,
		command.Provider,
	)
}
