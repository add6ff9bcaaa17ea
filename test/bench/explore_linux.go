package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// trials reports the median trial of a one-minute search of each Go example. Each run has another seed.
func (b *bench) trials(ctx context.Context) ([]row, error) {
	var rows []row
	for _, name := range []string{"peerpods", "nsx"} {
		var medians series
		for seed := range b.runs {
			artifacts := filepath.Join(b.dir, "explore")
			args := []string{"explore", "examples/" + name, "--budget=1m", fmt.Sprint("--seed=", seed), "--artifacts=" + artifacts}
			if _, err := execute(ctx, ".", "no findings", b.seatrial, args...); err != nil {
				return nil, err
			}
			text, err := os.ReadFile(filepath.Join(artifacts, "explore.json"))
			if err != nil {
				return nil, err
			}
			var exploration struct{ MedianTrialSeconds float64 }
			if err := json.Unmarshal(text, &exploration); err != nil {
				return nil, err
			}
			medians = append(medians, exploration.MedianTrialSeconds)
		}
		rows = append(rows, medians.row("median trial of "+name, "s").atMost(medians.median(), 3))
	}
	return rows, nil
}
