#!/usr/bin/env bash
# Builds late_work.rs with the crate and the OpenCL shim, and runs it on a processor, and on one that
# poses as a card.
# usage: late_work.sh BUILD_DIRECTORY
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

rustc --edition 2021 --crate-type rlib --crate-name kiln_compute "$here/../../bindings/rust/src/lib.rs"
rustc --edition 2021 -D warnings "$here/late_work.rs" --extern kiln_compute=libkiln_compute.rlib \
  -L "$build/lib" -L "$build/test/shims" -l opencl-shim -l kiln
export LD_LIBRARY_PATH=$build/lib:$build/test/shims
./late_work &
SHIM_GPU=discrete KILN_VARIANT=cpu ./late_work
wait $!
