#!/usr/bin/env bash
# Windows links OpenCL through a list of functions, which must have all that Kiln calls.
# usage: windows_imports.sh LIST BINARY...
set -euo pipefail
called=$(nm -D --undefined-only "${@:2}" | grep -oE '\bcl[A-Z]\w+' | sort -u)
if grep -vxF -f "$1" <<<"$called"; then
  echo "add these functions to $1"
  exit 1
fi
