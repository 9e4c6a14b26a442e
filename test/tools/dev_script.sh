#!/usr/bin/env bash
# The linter refuses a shell function that is defined twice, however it is spelled.
set -euo pipefail
# shellcheck source=tools/dev.d/lint.sh
source "$(dirname "$0")/../../tools/dev.d/lint.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

printf '%s\n' 'fetch() { :; }' 'fetch_all() { fetch; }' '# fetch() is above.' 'list=()' 'list=()' >first
refuse_repeated_functions first

for definition in 'fetch() {' 'fetch () (' '  fetch()' 'function fetch {' 'function fetch() {'; do
  echo "$definition" >second
  if refuse_repeated_functions first second 2>log; then exit 1; fi
  grep -F 'the function fetch is defined at first:1 and again at second:1' log
done
