#!/usr/bin/env bash
# Runs the node's tests and examples/nsx as an ordinary user, in a virtual machine with Debian's own kernel, systemd and
# cgroup v2. The machine has neither Go nor a network, so everything is built here first.
#   $1                a pattern for `go test -run`, such as TestStock/node
#   STOCK_VM_TIMEOUT  the seconds after which the machine is stopped
set -euo pipefail
cd "$(dirname "$0")/../.."
vm=${SEATRIAL_SHARED:-}/tools/stock-vm
if [[ ! -x $vm ]]; then
	echo "SEATRIAL_SHARED must name a folder that has tools/stock-vm" >&2
	exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
export CGO_ENABLED=0
go build -C test/e2e/testdata/app -ldflags='-s -w' -o "$work/programs/app"
go build -C examples/nsx -ldflags='-s -w' -o "$work/programs/" ./cmd/...
go test -c -ldflags='-s -w' -vet=off -tags=machine -o "$work/e2e.test" ./test/e2e
install -D bin/seatrial "$work/bin/seatrial"
install -D test/stock/fake-go.sh "$work/bin/go"
# One file is copied into the machine much faster than many.
tar -cf "$work/source.tar" examples/nsx test/e2e/testdata test/stock
printf '%s' "${1:-TestStock}" >"$work/pattern"

"$vm" build
# shellcheck disable=SC2016 # The machine's shell expands these.
STOCK_VM_TIMEOUT=${STOCK_VM_TIMEOUT:-5400} "$vm" run "$work" '
	export PATH="$PWD/bin:$PATH" SEATRIAL_TEST_BINARY="$PWD/bin/seatrial"
	tar -xf source.tar && cd test/e2e && ../../e2e.test -test.v -test.parallel=1 -test.run="$(cat ../../pattern)"'
