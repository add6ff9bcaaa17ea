#!/usr/bin/env bash
# Runs the end-to-end tests on a binary that is built with -race, and fails if it reports a race.
# The argument, if any, is a pattern for `go test -run`.
set -euo pipefail
cd "$(dirname "$0")/../.."

out=$PWD/bin/race
rm -rf "$out/logs"
mkdir -p "$out/logs"
# The race detector needs cgo. The binary is static because nodes run it where there is no libc.
CGO_ENABLED=1 go build -race -ldflags='-s -w -linkmode=external -extldflags=-static' -o "$out/seatrial" ./cmd/seatrial

work=$(mktemp -d)
mkdir "$work/tmp" "$work/logs"

# The cluster's processes report to logs that go with their environment. A hard link keeps each.
keep_logs() {
  while sleep 0.5; do
    find "$work/tmp" \( -name cache -o -name app \) -prune -o -name '*.log' -links 1 -printf '%i %p\n' 2>/dev/null |
      while read -r inode path; do
        ln "$path" "$work/logs/$inode-${path##*/}" 2>/dev/null || true
      done || true
  done
}
keep_logs &
keeper=$!
trap 'kill "$keeper"; rm -rf "$work"' EXIT

status=0
TMPDIR=$work/tmp SEATRIAL_TEST_BINARY=$out/seatrial CGO_ENABLED=0 \
  go test -ldflags='-s -w' -vet=off -count=1 -timeout=3h -run "${1:-}" ./test/e2e 2>&1 | tee "$work/logs/tests.log" || status=$?

mapfile -t reports < <(grep -rl 'WARNING: DATA RACE' "$work/logs")
echo "logs searched: $(find "$work/logs" -type f | wc -l); with a race: ${#reports[@]}"
if ((${#reports[@]})); then
  cp "${reports[@]}" "$out/logs"
  echo "they are in $out/logs"
  exit 1
fi
exit "$status"
