#!/usr/bin/env bash
# Gets the peers that are missing from bin/peers, and runs the benchmarks. Use `make bench`.
set -euo pipefail
cd "$(dirname "$0")/../.."
peers=$PWD/bin/peers

if [[ ! -x $peers/envtest/bin/kube-apiserver ]]; then
  command -v micromamba >/dev/null || { echo "make bench needs micromamba, for envtest's kube-apiserver and etcd" >&2; exit 1; }
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$peers/envtest" kubernetes-server=1.34.3 etcd </dev/null
fi
go build -o "$peers/bench" ./test/bench
bench=("$peers/bench" -seatrial "$PWD/bin/seatrial" -chainsaw "$peers/chainsaw" -envtest "$peers/envtest/bin" "$@")

offline=${SEATRIAL_SHARED:-}/tools/offline-kind
if [[ ! -x $offline ]]; then
  exec "${bench[@]}"
fi
# That engine has no network, so the example's modules are fetched first.
go mod download -C examples/peerpods
"$offline" build >&2
exec "$offline" run "${bench[@]}" -kind-image offline-kind/node:v1.34.3
