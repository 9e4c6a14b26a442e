# Downloads that stay under build/drivers, and are not registered with the system.
# shellcheck shell=bash

store=$PWD/build/drivers

# NAME, then a command that fills $store/NAME. An interrupted download starts afresh.
fetch_once() {
  if [[ -f $store/$1/.complete ]]; then return; fi
  echo "tools/dev: fetching $1" >&2
  rm -rf "${store:?}/$1"
  mkdir -p "$store/$1"
  "$2" "$store/$1" "${@:3}"
  touch "$store/$1/.complete"
}

# What it is needed for.
require_micromamba() {
  if ! command -v micromamba >/dev/null; then refuse "install micromamba, which fetches $1"; fi
}

# FOLDER, then packages.
fetch_conda() {
  rmdir "$1"
  micromamba create -y -q -p "$1" --override-channels -c conda-forge "${@:2}"
}

toolkit=$store/release-toolkit

# Every driver since CUDA 12.0 loads what any CUDA 12 compiles, and 12.9 knows the newest chips.
# Python 3.12 is the oldest whose stable ABI serves nanobind.
fetch_release_toolkit() {
  require_micromamba "the CUDA and the Python that releases are built with"
  fetch_once release-toolkit fetch_conda cuda-nvcc-impl=12.9 python=3.12 pip
  printf "[binaries]\nnvcc = '%s'\n" "$toolkit/bin/nvcc" >"$toolkit/meson.ini"
}
