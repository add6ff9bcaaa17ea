#!/usr/bin/env bash
# Assembles a root filesystem with Ray in .build/image, from conda-forge's packages alone.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

root=.build/image
mkdir -p $root
if [[ -n ${RAY_IMAGE:-} || $(cat .build/image.recipe 2>/dev/null) == "$(recipe)" ]]; then
  exit
fi
case $(uname -sm) in
  "Linux x86_64") platform=64 ;;
  "Linux aarch64") platform=aarch64 ;;
  *)
    echo "the image can be assembled only on Linux; set RAY_IMAGE=rayproject/ray:2.54.0-py311" >&2
    exit 1
    ;;
esac

rm -rf .build/image.recipe $root
prefix=$root/usr/local
# KubeRay's commands and probes need bash, wget, grep and sleep. The sysroot has glibc.
install_packages $prefix --relocate-prefix /usr/local bash coreutils grep wget "sysroot_linux-$platform=2.34"

mkdir $root/{bin,etc,lib64,root,tmp,usr/bin}
chmod 1777 $root/tmp
cp -PR $prefix/*-conda-linux-gnu/sysroot/lib64/{ld-*,lib*.so.*} $root/lib64/
ln -s lib64 $root/lib
ln -s ../usr/local/bin/bash $root/bin/bash
ln -s bash $root/bin/sh
ln -s ../local/bin/env $root/usr/bin/env
echo 'root:x:0:0:root:/root:/bin/bash' >$root/etc/passwd
echo 'root:x:0:' >$root/etc/group
echo 'hosts: files dns' >$root/etc/nsswitch.conf
rm -rf $prefix/{*-conda-linux-gnu,conda-meta,include,share/{doc,info,locale,man}}
recipe >.build/image.recipe
