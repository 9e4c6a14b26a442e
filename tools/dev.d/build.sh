# Packages, the usual build, and the demo.
# shellcheck shell=bash

# Without dpkg-dev, Meson installs to lib64, where Debian's loader and CMake do not look.
build_packages=(g++ meson ninja-build pkg-config dpkg-dev ocl-icd-opencl-dev opencl-clhpp-headers
  libfmt-dev nlohmann-json3-dev libcli11-dev libsodium-dev libboost-test-dev libboost-context-dev
  libarchive-dev libicu-dev libopenmpi-dev libre2-dev libtomlplusplus-dev pocl-opencl-icd)

refuse() {
  echo "tools/dev: $1" >&2
  exit 2
}

# TITLE, then a command. It says what the stage took, so that a slower one is noticed.
timed() {
  local TIMEFORMAT="tools/dev: $1 took %0R s, and %0U + %0S s of processor time"
  time "${@:2}"
}

install() {
  if ! command -v apt-get >/dev/null; then
    echo "tools/dev: this needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return; fi
  echo "tools/dev: installing ${missing[*]}" >&2
  if ((EUID != 0)); then as_root=(sudo); fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# COMMAND, then the packages that have it. A toolchain from elsewhere will do.
install_unless() {
  if ! command -v "$1" >/dev/null; then install "${@:2}"; fi
}

# Along with any others that are named.
# shellcheck disable=SC2120 # The other files name them.
install_build_packages() { install "${build_packages[@]}" "$@"; }

cores() { getconf _NPROCESSORS_ONLN; }

# DIRECTORY, then options for meson.
configure() {
  if [[ ! -f $1/build.ninja ]]; then meson setup "$@"; fi
}

# The compiler's options are a release's. To save time, headers are precompiled, and CUDA's machine
# code is for one chip; newer cards compile its PTX.
configure_usual_build() { configure build -Dwerror=true -Db_pch=true -Dnvidia_chips=75; }

# The targets to build; none means all.
compile() {
  install_build_packages
  configure_usual_build
  ninja -C build "$@"
}

demo() {
  compile tools/kiln-info tools/kiln-post
  local data=build/demo
  rm -rf "$data"
  build/tools/kiln-info --list
  KILN_LOG=${KILN_LOG:-info} build/tools/kiln-post init --datadir "$data" --units 4 \
    --id 8411931ece38b5abfb611f3bb1155a7eecd9c0e6c26672b567f7b1629c70a924 \
    --commitment-atx-id 66ec687158c86167efec0fcad4b9a6f3e98db07cc065a595a5b979f8a20dc7e2 \
    --labels-per-unit 4096 --max-file-size 64KiB
  build/tools/kiln-post verify --datadir "$data" --percent 5 --provider host
  build/tools/kiln-post status --datadir "$data"
}
