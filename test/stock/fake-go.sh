#!/bin/sh
# Stands in for `go` on a machine that has none. `go build` copies the program that run.sh has built under the package's name.
set -eu
case $1 in
env)
	shift
	for _; do echo; done
	;;
build)
	while [ $# -gt 1 ]; do
		[ "$1" != -o ] || output=$2
		shift
	done
	mkdir -p "$(dirname "$output")"
	cp "$(dirname "$0")/../programs/$(basename "$(realpath "$1")")" "$output"
	;;
*)
	echo "this is a fake go, which cannot run: go $*" >&2
	exit 2
	;;
esac
