#!/usr/bin/env bash
# Runs a test under Oclgrind, with Apple's limits. Oclgrind exits 0 whatever it finds, so the
# verdict is whether its log is empty.
set -euo pipefail
export KILN_DEVICE_TIMEOUT=0 # A simulator is slower than any device.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
KILN_CACHE_DIR=$work oclgrind --data-races --check-api --max-wgsize 256 --local-mem-size 32768 \
  --log "$work/log" "$@"
head -n 60 "$work/log"
test ! -s "$work/log"
