package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const example = "examples/peerpods"

// peerpods times the whole command, on each provider.
func (b *bench) peerpods(ctx context.Context) ([]row, error) {
	const green = " passed in "
	own := timing("embedded", ".", green, b.seatrial, "test", example)
	if _, err := own.run(ctx); err != nil { // to warm the caches
		return nil, err
	}
	onKind := timing("kind", ".", green, b.seatrial, "test", example, "--provider=kind", "--kind-image="+b.kindImage)
	all, rows, err := b.inTurn(ctx, own, onKind)
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("to kind", all[0], all[1], 0.15)), nil
}

// edit changes the webhook before each run, so that no build is cached. The operator
// names that image, so both roll.
func (b *bench) edit(ctx context.Context) (rows []row, err error) {
	dir := filepath.Join(b.dir, "edited")
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		return nil, err
	}
	afterEdit := func(c contender) contender {
		return contender{c.name, func(ctx context.Context) (float64, error) {
			source := fmt.Sprintf("package main\n\nfunc init() { println(%d) }\n", time.Now().UnixNano())
			if err := os.WriteFile(filepath.Join(dir, "cmd/webhook/edit.go"), []byte(source), 0o600); err != nil {
				return 0, err
			}
			return c.run(ctx)
		}}
	}
	var all []series
	_, err = b.whileUp(ctx, dir, func() (err error) {
		all, rows, err = b.inTurn(ctx,
			afterEdit(timing("seatrial test", dir, "objects changed",
				b.seatrial, "test", "--suite=webhook", "--include-test-regex=^slot$")),
			afterEdit(timing("go build", dir, "", "go", "build", "-o", filepath.Join(b.dir, "webhook"), "./cmd/webhook")))
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(rows, beyond("the build", all[0], all[1], 2)), nil
}
