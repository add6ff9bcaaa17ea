#!/usr/bin/env bash
# Makes the conformance suite's images from Go tools and Debian's packages, and a
# seatrial.yaml that has them under the names that the suite asks for.
# Usage: images.sh WORK, where WORK already holds the tools.
set -euo pipefail
work=$1
sources=$(go list -m -f '{{.Dir}}' k8s.io/kubernetes)/test/images
cd "$work"
rm -rf roots images seatrial.yaml
mkdir -p roots images debs/partial

# unpack ROOT PACKAGE...: the packages and all that they depend on. No script of theirs runs.
unpack() {
  local root=roots/$1 deb
  shift
  rm -f debs/*.deb
  apt-get install -qq -y --download-only --no-install-recommends \
    -o Dir::State::status=/dev/null -o Dir::Cache::archives="$work/debs" -o Dir::Cache::pkgcache= \
    -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@" >/dev/null
  mkdir -p "$root"
  for deb in debs/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$root" --exclude=./usr/share/{doc,man,locale}
  done
}

# put ROOT FILE PATH [MODE]
put() { install -D -m "${4:-755}" "$2" "roots/$1/$3"; }

# write ROOT PATH, from standard input
write() { put "$1" /dev/stdin "$2" 644; }

# image NAME CONFIG ROOT...: an unpacked Docker archive. NAME matches the end of the suite's names.
image() {
  local name=$1 config=$2 dir=images/$1 layers=() hashes=() root full
  shift 2
  mkdir "$dir"
  for root in "$@"; do
    [[ -e roots/$root.tar ]] || tar -c --owner=0 --group=0 --mtime=@0 --sort=name -f "roots/$root.tar" -C "roots/$root" .
    ln "roots/$root.tar" "$dir/"
    layers+=("\"$root.tar\"")
    hashes+=("\"sha256:$(sha256sum <"roots/$root.tar" | cut -d' ' -f1)\"")
  done
  local IFS=,
  echo "{\"config\": {$config}, \"rootfs\": {\"type\": \"layers\", \"diff_ids\": [${hashes[*]}]}}" >"$dir/config.json"
  echo "[{\"Config\": \"config.json\", \"Layers\": [${layers[*]}]}]" >"$dir/manifest.json"
  ./e2e.test --list-images | grep "/$name:" | grep -v authenticated | sort -u | while read -r full; do
    echo "  - {name: \"$full\", archive: $dir}"
  done >>partial.yaml
}

# Debian's BusyBox shell prefers its own applets to the PATH, and drops variables with odd names.
unpack busybox busybox-static bash-static
ln -s bash-static roots/busybox/bin/sh
for applet in $(roots/busybox/bin/busybox --list); do
  [[ -e roots/busybox/bin/$applet ]] || ln -s busybox "roots/busybox/bin/$applet"
done
install -d -m 1777 roots/busybox/tmp
printf '%s\n' root:x:0:0::/root:/bin/sh www-data:x:33:33::/:/bin/sh nobody:x:65534:65534::/:/bin/sh | write busybox etc/passwd
printf '%s\n' root:x:0: www-data:x:33: nogroup:x:65534: | write busybox etc/group

unpack tools bash bind9-dnsutils curl iproute2 libc-bin netcat-openbsd socat
ln -s nc.openbsd roots/tools/bin/nc
echo 'hosts: files dns' | write tools etc/nsswitch.conf

put agnhost agnhost agnhost
ln -s agnhost roots/agnhost/agnhost-2
mkdir roots/agnhost/uploads
for file in localhost.crt localhost.key; do put agnhost "$sources/agnhost/porter/$file" "$file" 644; done
{ cat roots/busybox/etc/passwd; echo user-defined-in-image:x:1000:1000::/:/bin/sh; } | write agnhost etc/passwd
{ cat roots/busybox/etc/group; printf '%s\n' user-defined-in-image:x:1000: group-defined-in-image:x:50000:user-defined-in-image; } | write agnhost etc/group

unpack nginx nginx
mkdir -p roots/nginx/var/{lib,log}/nginx roots/nginx/run
write nginx etc/nginx/nginx.conf <<'END'
user www-data;
error_log /dev/stderr notice;
events {}
http { access_log /dev/stdout; server { listen 80; root /usr/share/nginx/html; } }
END

for animal in kitten nautilus; do
  for file in data.json "$animal.jpg"; do put "$animal" "$sources/$animal/html/$file" "$file" 644; done
done
put nonewprivs nonewprivs usr/local/bin/nnp 6755
put etcd server usr/local/bin/etcd
put sample-apiserver sample-apiserver sample-apiserver

# Without egress, no test can reach beyond the machine.
cat >partial.yaml <<'END'
apiVersion: seatrial/v1
cluster:
  nodes: 2
  egress: false
  capacity: {cpu: 8}
images:
END
agnhost='"Entrypoint": ["/agnhost"]'
image agnhost "$agnhost, \"Cmd\": [\"pause\"]" busybox tools agnhost
image kitten "$agnhost, \"Cmd\": [\"test-webserver\"]" busybox agnhost kitten
image nautilus "$agnhost, \"Cmd\": [\"test-webserver\"]" busybox agnhost nautilus
image pause '"Entrypoint": ["/agnhost", "pause"], "User": "65535:65535"' agnhost
image busybox '"Cmd": ["sh"]' busybox
image nonroot '"Cmd": ["sh"], "User": "1234"' busybox
image glibc-dns-testing '"Cmd": ["bash"]' busybox tools
image nginx '"Cmd": ["nginx", "-g", "daemon off;"], "StopSignal": "SIGQUIT"' busybox nginx
image nonewprivs '"Cmd": ["nnp"]' busybox nonewprivs
image etcd '"Cmd": ["etcd"]' busybox etcd
image sample-apiserver '"Entrypoint": ["/sample-apiserver"]' busybox sample-apiserver

# Only a whole set counts as made.
mv partial.yaml seatrial.yaml
