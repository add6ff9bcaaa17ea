#!/bin/sh
# Makes stand-ins for the images busybox, debian and python out of Debian's packages, in the working directory.
# Each is a tar beside its folder, and python's goes on top of debian's. The folder site has packages for apt and pip.
set -eu

# fetch FOLDER PACKAGE... downloads what the packages need beyond those in the file status.
fetch() {
  mkdir -p "$1/partial"
  folder=$1
  shift
  apt-get install -qq -y --download-only --no-install-recommends -o Dir::State::status="$PWD/status" \
    -o Dir::Cache::pkgcache="$PWD/packages.bin" -o Dir::Cache::srcpkgcache="$PWD/sources.bin" \
    -o Dir::Cache::archives="$PWD/$folder" -o APT::Sandbox::User=root "$@" >/dev/null
}

# unpack NAME unpacks NAME.debs into NAME, and tells dpkg so. Running the packages' scripts would take a minute.
unpack() {
  mkdir -p "$1/var/lib/dpkg/info"
  for deb in "$1".debs/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" |
      tar -x --keep-directory-symlink -C "$1" --exclude=./usr/share/doc --exclude=./usr/share/locale --exclude=./usr/share/man
    printf '%s\nStatus: install ok installed\n\n' "$(dpkg-deb --field "$deb")" >>status
  done
  cp status "$1/var/lib/dpkg/status"
  sed -n "s,^Package: \(.*\),$1/var/lib/dpkg/info/\1.list,p" status | xargs touch
}

: >status
fetch busybox.debs busybox-static
for folder in bin dev etc home proc root run sys tmp usr/bin var; do mkdir -p "busybox/$folder"; done
dpkg-deb --extract busybox.debs/busybox-static*.deb busybox.deb
cp "$(find busybox.deb -name busybox -type f -perm -u+x -size +100k)" busybox/bin/busybox
for applet in $(busybox/bin/busybox --list); do [ "$applet" = busybox ] || ln -s busybox "busybox/bin/$applet"; done
ln -s /bin/busybox busybox/usr/bin/env
printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/false >busybox/etc/passwd
printf '%s\n' root:x:0: staff:x:50: nogroup:x:65534: >busybox/etc/group
chmod 1777 busybox/tmp

fetch debian.debs '?essential' apt passwd mawk usr-is-merged
for folder in bin sbin lib lib64; do mkdir -p "debian/usr/$folder" && ln -s "usr/$folder" "debian/$folder"; done
unpack debian
cp debian/usr/share/base-passwd/passwd.master debian/etc/passwd
cp debian/usr/share/base-passwd/group.master debian/etc/group
ln -s mawk debian/usr/bin/awk
echo "deb [trusted=yes] $SITE/apt ./" >debian/etc/apt/sources.list

fetch site/apt libcap2-bin attr jq
(cd site/apt && for deb in *.deb; do
  # A colon in the version is escaped in the file's name, which apt would escape again.
  name=${deb%%_*}.deb
  mv "$deb" "$name"
  printf '%s\nFilename: ./%s\nSize: %s\nSHA256: %s\n\n' \
    "$(dpkg-deb --field "$name")" "$name" "$(wc -c <"$name")" "$(sha256sum <"$name" | cut -d' ' -f1)"
done >Packages)

fetch python.debs python3-pip
mkdir -p python/usr/bin python/usr/sbin python/usr/lib
for folder in bin sbin lib; do ln -s "usr/$folder" "python/$folder"; done
unpack python
rm -f python/usr/lib/python3*/EXTERNALLY-MANAGED
ln -s python3 python/usr/bin/python

# Debian's client for Kubernetes and all that it imports become one wheel.
fetch wheel.debs python3-kubernetes
for deb in wheel.debs/python3-*.deb; do dpkg-deb --extract "$deb" wheel; done
mkdir -p site/pip/kubernetes
(
  target=$PWD/site/pip/kubernetes/kubernetes-1.0-py3-none-any.whl
  cd wheel/usr/lib/python3/dist-packages
  rm -rf ./*-info
  mkdir kubernetes-1.0.dist-info
  printf '%s\n' 'Metadata-Version: 2.1' 'Name: kubernetes' 'Version: 1.0' >kubernetes-1.0.dist-info/METADATA
  printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >kubernetes-1.0.dist-info/WHEEL
  : >kubernetes-1.0.dist-info/RECORD
  python3 -m zipfile -c "$target" ./*
)

for image in busybox debian python; do tar -c -f "$image.tar" --numeric-owner -C "$image" .; done
