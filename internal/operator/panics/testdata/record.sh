#!/bin/sh
# Records the logs of Python and Java in this folder. It needs python3 and a JDK.
# kopf-*.log are from kopf's own executor, with a handler that raises. josdk.log is
# written after the SDK's source.
set -eu
cd "$(dirname "$0")"
tidy() { sed -e "s#$PWD/#/app/#g" -e 's#/[^" ]*/lib/python#/usr/lib/python#g'; }
for way in main threads task bug handled stack group; do
  python3 raise.py "$way" 2>&1 | tidy >"python-$way.log"
done
for way in task bug handled; do
  python3 raise.py "$way" json 2>&1 | tidy >"python-$way-json.log"
done
java Throw.java 2>&1 | tidy >java.log
