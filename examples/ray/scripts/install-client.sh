#!/usr/bin/env bash
# Installs what the tests run on in .build/client: Ray's client, pytest, and seatrial's plugin.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

if [[ $(cat .build/client.recipe 2>/dev/null) != "$(recipe)" ]]; then
  rm -f .build/client.recipe
  install_packages .build/client pytest python-kubernetes pip setuptools
  recipe >.build/client.recipe
fi
# pip builds inside the folder that it is given, so it gets a copy.
rm -rf .build/plugin
cp -R "${SEATRIAL_PYTHON_SDK:-../../sdk/python}" .build/plugin
.build/client/bin/python -m pip install --quiet --root-user-action=ignore --no-index --no-build-isolation .build/plugin
