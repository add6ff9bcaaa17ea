package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// trials reports the median trial of one search of each Go example, which lasts a minute for each run.
// Several short searches would mostly measure the trials that share the machine with the recording of the tests.
func (b *bench) trials(ctx context.Context) ([]row, error) {
	var rows []row
	for _, name := range []string{"peerpods", "nsx"} {
		artifacts := filepath.Join(b.dir, "explore")
		args := []string{"explore", "examples/" + name, fmt.Sprintf("--budget=%dm", b.runs), "--seed=1", "--artifacts=" + artifacts}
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
		median := exploration.MedianTrialSeconds
		rows = append(rows, series{median}.row("median trial of "+name, "s").atMost(median, 3))
	}
	return rows, nil
}
