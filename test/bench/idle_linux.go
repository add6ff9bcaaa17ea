package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	settling = 10 * time.Second
	window   = 30 * time.Second
	// tick is the unit of /proc's CPU times on every Linux.
	tick = 10 * time.Millisecond
)

var pss = regexp.MustCompile(`(?ms)^Pss: +(\d+) kB.*^Pss_File: +(\d+) kB`)

// idle measures all processes of a bare cluster, over a window after it has settled.
func (b *bench) idle(ctx context.Context) ([]row, error) {
	dir, err := b.project("")
	if err != nil {
		return nil, err
	}
	var memory, mapped, cpu series
	for run := range b.runs {
		_, err := b.whileUp(ctx, dir, func() error {
			var before, after usage
			if err := before.readAfter(ctx, settling); err != nil {
				return err
			}
			if err := after.readAfter(ctx, window); err != nil {
				return err
			}
			memory, mapped = append(memory, after.megabytes), append(mapped, after.ofFiles)
			cpu = append(cpu, 100*float64(after.cpu-before.cpu)/float64(window))
			fmt.Fprintf(os.Stderr, "%d of %d: idle, %.0f MB, %.1f%%\n", run+1, b.runs, memory[run], cpu[run])
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return []row{
		memory.row("PSS", "MB").atMost(memory.median(), 300),
		mapped.row("of that, the binary's pages", "MB"),
		cpu.row("CPU", "% of a core").atMost(cpu.median(), 3),
	}, nil
}

type usage struct {
	// ofFiles is the part of megabytes that is in the page cache.
	megabytes, ofFiles float64
	cpu                time.Duration
}

func (u *usage) readAfter(ctx context.Context, pause time.Duration) error {
	supervisor, err := supervisorAfter(ctx, pause)
	if err != nil {
		return err
	}
	return u.addTree(supervisor)
}

// supervisorAfter pauses, and returns the folder in /proc of the running cluster's supervisor.
func supervisorAfter(ctx context.Context, pause time.Duration) (string, error) {
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(pause):
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		command, _ := os.ReadFile(process + "/cmdline")
		variables, _ := os.ReadFile(process + "/environ")
		if bytes.HasPrefix(command, []byte("seatrial:supervisor")) && bytes.Contains(variables, []byte(os.Getenv("SEATRIAL_HOME"))) {
			return process, nil
		}
	}
	return "", errors.New("the cluster's supervisor is not running")
}

func (u *usage) addTree(process string) error {
	memory, memoryErr := os.ReadFile(process + "/smaps_rollup")
	stat, statErr := os.ReadFile(process + "/stat")
	found := pss.FindSubmatch(memory)
	if found == nil || statErr != nil {
		return fmt.Errorf("reading %s: %w", process, errors.Join(memoryErr, statErr))
	}
	for i, sum := range []*float64{&u.megabytes, &u.ofFiles} {
		kilobytes, _ := strconv.ParseFloat(string(found[i+1]), 64)
		*sum += kilobytes * 1024 / 1e6
	}
	// After the name come the state, the parent, and as the 12th and 13th the user and system times.
	for _, field := range statFields(stat)[11:13] {
		ticks, _ := strconv.Atoi(field)
		u.cpu += time.Duration(ticks) * tick
	}
	others, _ := filepath.Glob("/proc/[0-9]*")
	for _, other := range others {
		if stat, err := os.ReadFile(other + "/stat"); err == nil && statFields(stat)[1] == filepath.Base(process) {
			if err := u.addTree(other); err != nil {
				return err
			}
		}
	}
	return nil
}

func statFields(stat []byte) []string {
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}
