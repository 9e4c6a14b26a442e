#!/usr/bin/env bash
# A Boost suite runs only if meson.build lists it.
# usage: every_suite_is_listed.sh 'SUITE...' PROGRAM...
set -euo pipefail
for program in "${@:2}"; do
  "$program" --list_content 2>&1
done | sed -n 's/^\([a-z0-9_]*\)\*$/\1/p' | sort -u | comm -23 - <(xargs -n 1 <<<"$1" | sort -u) |
  diff /dev/null -
