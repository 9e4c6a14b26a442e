# Other OpenCL drivers and GPUs' compilers.
# shellcheck shell=bash disable=SC2154 # fetch.sh sets store and toolkit.

# FOLDER, then arguments for apt-get. It has its own lists and downloads in FOLDER/apt.
private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$1/apt/sources.list" -o Dir::Etc::SourceParts="$1/apt/none" \
    -o Dir::State::Lists="$1/apt/lists" -o Dir::Cache="$1/apt" -o Dir::State::status="$1/apt/status" \
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 "${@:2}" >/dev/null
}

# FOLDER, then Debian's suites, which are read from the mirror that this system uses.
use_suites() {
  local mirror suite keys=/usr/share/keyrings/debian-archive-keyring.gpg
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$')
  mkdir -p "$1"/apt/{none,lists/partial,archives/partial}
  touch "$1/apt/status"
  for suite in "${@:2}"; do
    echo "deb [signed-by=$keys] $mirror $suite main"
  done >"$1/apt/sources.list"
  private_apt "$1" update
}

download() { private_apt "$1" install -y --download-only --no-install-recommends "${@:2}"; }

# FOLDER DESTINATION
unpack_downloads() {
  local archive
  for archive in "$1"/apt/archives/*.deb; do dpkg -x "$archive" "$2"; done
  rm -rf "$1/apt"
}

# FOLDER, then packages of Debian 12, along with what they need and this system lacks.
unpack_debian_12() {
  use_suites "$1" bookworm bookworm-updates
  cp /var/lib/dpkg/status "$1/apt/status"
  download "$1" --reinstall "${@:2}"
  unpack_downloads "$1" "$1"
}

fetch_rusticl_22() {
  unpack_debian_12 "$1" mesa-opencl-icd
  mkdir "$1/vendors"
  find "$1" -name libRusticlOpenCL.so.1 >"$1/vendors/rusticl.icd"
}

# A root with pocl 6.0 and the newest Mesa; test/drivers/in_root.sh enters it.
fetch_debian_13() {
  local name
  use_suites "$1" trixie trixie-backports
  download "$1" -t trixie-backports mesa-opencl-icd mesa-drm-shim
  download "$1" pocl-opencl-icd coreutils libstdc++6
  unpack_downloads "$1" "$1/root"
  for name in bin lib lib64; do ln -s "usr/$name" "$1/root/$name"; done
  for name in pocl rusticl; do
    mkdir "$1/$name"
    cp "$1/root/etc/OpenCL/vendors/$name.icd" "$1/$name"
  done
}

# Debian 13 has no Oclgrind, but Debian 12's runs there.
fetch_oclgrind() {
  unpack_debian_12 "$1" oclgrind
  mkdir "$1/path"
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
    "$(echo "$1"/usr/lib/*-linux-gnu):$1/usr/lib" "$1/usr/bin/oclgrind" >"$1/path/oclgrind"
  chmod +x "$1/path/oclgrind"
}

use_debian_12s_oclgrind() {
  fetch_once oclgrind fetch_oclgrind
  PATH=$store/oclgrind/path:$PATH
}

# "packaged" or "all", then a regex for the rows to try.
drivers() {
  if [[ $(uname -m) != x86_64 ]] || ! grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
    refuse "drivers needs Debian 12 on x86-64; a privileged container will do"
  fi
  if [[ $1 == all ]]; then require_micromamba "the drivers that --packaged leaves out"; fi
  install_full_test_packages
  compile
  local nvcc=()
  fetch_once mesa fetch_rusticl_22
  fetch_once ocloc unpack_debian_12 intel-opencl-icd
  if [[ $1 == all ]]; then
    fetch_once debian-13 fetch_debian_13
    fetch_once pocl-6.0 fetch_conda pocl-cpu=6.0
    fetch_once pocl-7.1 fetch_conda pocl-cpu=7.1
    fetch_once intel fetch_conda intel-opencl-rt
    fetch_release_toolkit
    nvcc=(--nvcc "$toolkit/bin/nvcc")
  fi
  /usr/bin/python3 -B test/drivers/table.py build "$1" "${nvcc[@]}" --only "${2:-}"
}
