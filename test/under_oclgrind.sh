#!/usr/bin/env bash
# Runs a test under Oclgrind, with Apple's limits. Oclgrind exits 0 whatever it finds, so the
# verdict is whether its log is empty.
set -euo pipefail
export KILN_DEVICE_TIMEOUT=0 # A simulator is slower than any device.
# Inlining a function that returns a struct leaves an intrinsic that Oclgrind 21.10 lacks.
if [[ $* == *trace_global* ]]; then export OCLGRIND_BUILD_OPTIONS=-fno-inline; fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
KILN_CACHE_DIR=$work oclgrind --data-races --check-api --max-wgsize 256 --local-mem-size 32768 \
  --log "$work/log" "$@"
head -n 60 "$work/log"
test ! -s "$work/log"
