#!/usr/bin/env bash
# Runs Kubernetes' conformance tests on two embedded nodes. See docs/reference/fidelity.md.
#   LABELS  a Ginkgo label filter that picks other tests of Kubernetes' instead
#   FOCUS   a regular expression that picks some of them
#   SKIP    one that leaves some out
#   PROCS   how many run at once
set -euo pipefail
cd "$(dirname "$0")"
bin=$(cd ../../bin && pwd)
work=$bin/conformance
mkdir -p "$work"

export CGO_ENABLED=0
# Some tests pick their fixtures by the suite's own version.
version=$(go list -m -f '{{.Version}}' k8s.io/kubernetes)
IFS=. read -r major minor _ <<<"${version#v}"
stamp="-X k8s.io/component-base/version"
go test -c -vet=off -ldflags="-s -w $stamp.gitVersion=$version $stamp.gitMajor=$major $stamp.gitMinor=$minor" -o "$work/e2e.test" k8s.io/kubernetes/test/e2e
go build -ldflags='-s -w' -o "$work/" tool
[[ $work/seatrial.yaml -nt images.sh && $work/seatrial.yaml -nt go.mod ]] || ./images.sh "$work"

report=$(mktemp -d "$work/report-XXXX")
status=0
"$bin/seatrial" run "$work" -- \
  "$work/ginkgo" --procs="${PROCS:-16}" --no-color --silence-skips --timeout=3h \
  --label-filter="${LABELS:-Conformance}" --focus="${FOCUS:-.}" --skip="${SKIP:-^$}" --junit-report="$report/junit.xml" \
  "$work/e2e.test" -- --provider=skeleton --disable-log-dump >"$report/log" || status=$?

sed -n '/^Summarizing/,$p; /^Ran [0-9]* of/,$p' "$report/log" | uniq
echo "The log and junit.xml are in $report"
exit "$status"
