#!/usr/bin/env bash
# Gets the peers that are missing from bin/peers, and runs the benchmarks. Use `make bench`.
set -euo pipefail
cd "$(dirname "$0")/../.."
peers=$PWD/bin/peers

if [[ ! -x $peers/envtest/bin/kube-apiserver ]]; then
  command -v micromamba >/dev/null || { echo "make bench needs micromamba, for envtest's kube-apiserver and etcd" >&2; exit 1; }
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$peers/envtest" kubernetes-server=1.34.3 etcd </dev/null
fi
if [[ ! -x $peers/kubectl/bin/kubectl ]]; then
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$peers/kubectl" kubernetes-client </dev/null
fi
# The tutorial's operator. It is kept for the sake of its tools and Go's cache, and git takes back the benchmarks' edits.
if [[ ! -d $peers/greeter/.git ]]; then
  GOBIN=$peers go install sigs.k8s.io/kubebuilder/v4@v4.16.0
  rm -rf "$peers/greeter" && mkdir "$peers/greeter"
  (
    cd "$peers/greeter"
    ../kubebuilder init --domain example.com --repo example.com/greeter
    ../kubebuilder create api --group demo --version v1 --kind Greeting --resource --controller
    ../kubebuilder create webhook --group demo --version v1 --kind Greeting --defaulting --programmatic-validation
    make manifests generate
    ../../seatrial init
    git init --quiet && git add --all
  ) >&2
fi
git -C "$peers/greeter" checkout --quiet -- .
go build -o "$peers/bench" ./test/bench
bench=("$peers/bench" -seatrial "$PWD/bin/seatrial" -chainsaw "$peers/chainsaw" -envtest "$peers/envtest/bin"
  -kubectl "$peers/kubectl/bin/kubectl" -scaffold "$peers/greeter" "$@")

offline=${SEATRIAL_SHARED:-}/tools/offline-kind
if [[ ! -x $offline ]]; then
  exec "${bench[@]}"
fi
# That engine has no network, so the example's modules are fetched first.
go mod download -C examples/peerpods
"$offline" build >&2
exec "$offline" run "${bench[@]}" -kind-image offline-kind/node:v1.34.3
