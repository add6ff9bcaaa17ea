# shellcheck shell=bash
# Shared by the other two scripts. Ray's client must match its cluster, down to Python's minor version.
ray_packages=(python=3.11 'ray-default=2.54.*')

# install_packages FOLDER [micromamba's arguments...]
install_packages() {
  local folder=$1
  shift
  if ! command -v micromamba >/dev/null; then
    echo "this example needs micromamba on the PATH: https://mamba.readthedocs.io" >&2
    exit 1
  fi
  rm -rf "$folder"
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$PWD/$folder" "${ray_packages[@]}" "$@" </dev/null
}

# recipe prints what a folder was made from, to tell when it must be made again.
recipe() { cat "$0" scripts/packages.sh | cksum; }
