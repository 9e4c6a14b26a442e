# Builds for other systems, and their tests under an emulator.
# shellcheck shell=bash disable=SC2154 # libarchive.sh sets libarchive_*, and fetch.sh store.

# apt-get in build/cross/apt, with lists of its own for sources and arm64. The system's stay as
# they are.
cross_apt() {
  local state=$PWD/build/cross/apt
  local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::Cache=$state"
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$state/lists" -o Dir::State::Status=/dev/null
    -o "APT::Sandbox::User=$(id -un)")
  if [[ ! -f $state/updated ]]; then
    mkdir -p "$state/lists/partial"
    # shellcheck disable=SC2016 # These are apt's variables.
    apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Origin: Debian' \
      'Identifier: Packages' | sort -u | sed 's/.*/deb &\ndeb-src &/' >"$state/sources.list"
    apt-get "${options[@]}" update
    touch "$state/updated"
  fi
  (cd "$state" && apt-get "${options[@]}" "$@")
}

# WRAP, its folder of headers, and then Debian's copy of those.
seed_headers() {
  if [[ -d subprojects/$1 ]]; then return; fi
  mkdir -p "subprojects/$1/$2"
  cp -r "${@:3}" "subprojects/$1/$2"
}

# WRAP, which is also the name of Debian's source package.
seed_source() {
  if [[ -d subprojects/$1 ]]; then return; fi
  cross_apt source --download-only "$1"
  mkdir -p "build/cross/$1"
  tar -xf build/cross/apt/"$1"_*.orig.tar.?z -C "build/cross/$1" --strip-components=1
  mv "build/cross/$1" subprojects
}

# Debian leaves them out of its source.
generate_re2_tables() (
  install perl python3-six unicode-data
  cd subprojects/re2/re2 || return
  sed -i 's|^_UNICODE_DIR = .*|_UNICODE_DIR = "/usr/share/unicode"|' unicode.py
  /usr/bin/python3 make_unicode_casefold.py >unicode_casefold.cc
  /usr/bin/python3 make_unicode_groups.py >unicode_groups.cc
  perl make_perl_groups.pl >perl_groups.cc
)

# Debian 12 has the very releases that the wraps name, so nothing else need be reachable.
seed_wraps() {
  seed_headers cli11 include /usr/include/CLI
  seed_headers fmt include /usr/include/fmt
  seed_headers nlohmann_json include /usr/include/nlohmann
  seed_headers opencl-clhpp include/CL /usr/include/CL/opencl.hpp
  seed_headers opencl-headers CL /usr/include/CL/*.h
  seed_headers tomlplusplus include /usr/include/toml++
  seed_source libsodium
  seed_source re2
  # The build files may have changed since a wrap was seeded.
  cp -ru subprojects/packagefiles/* subprojects
  if [[ ! -f subprojects/re2/re2/perl_groups.cc ]]; then generate_re2_tables; fi
}

# TARGET. Writes a cross file for what no wrap has: Boost's headers, libarchive, and Linux's OpenCL
# loader.
prepare_sysroot() {
  local root=$PWD/build/cross/$1-root
  mkdir -p "$root/include" "$root/lib/pkgconfig"
  ln -sfn /usr/include/boost "$root/include/boost"
  if [[ $1 == aarch64-linux && ! -e $root/lib/libOpenCL.so.1 ]]; then
    cross_apt download ocl-icd-libopencl1
    dpkg-deb -x build/cross/apt/ocl-icd-libopencl1_*_arm64.deb "$root"
    cp "$root"/usr/lib/*/libOpenCL.so.1 "$root/lib"
    ln -sf libOpenCL.so.1 "$root/lib/libOpenCL.so"
    printf 'Name: OpenCL\nDescription: ICD loader\nVersion: 3.0\nLibs: -L%s -lOpenCL\n' \
      "${root// /\\ }/lib" >"$root/lib/pkgconfig/OpenCL.pc"
  fi
  cat >"$root.ini" <<END
[properties]
pkg_config_libdir = ['$root/lib/pkgconfig', '$libarchive_path']
boost_includedir = '$root/include'
boost_librarydir = '$root/lib'

[built-in options]
cpp_args = ['-isystem', '$root/include']
END
}

# Started by a test, Wine's services would hold that test's output open.
start_wine() {
  export WINEPREFIX=$PWD/build/cross/wine WINEDEBUG=-all LC_ALL=C.UTF-8
  export WINEDLLOVERRIDES=opencl=d # As on a machine without a driver.
  mkdir -p "$WINEPREFIX"
  trap 'wineserver --kill' EXIT
  { wineserver --persistent || true; } </dev/null &>/dev/null
  wineboot </dev/null &>/dev/null
}

# FOLDER of an installation. Examples link the DLL through cgo and CMake, and the tools run.
check_windows_clients() {
  local work=$PWD/build/cross/windows-clients
  rm -rf "$work"
  cp -r "$1/bin" "$work"
  PKG_CONFIG_LIBDIR=$1/lib/pkgconfig GOOS=windows CGO_ENABLED=1 CC=x86_64-w64-mingw32-gcc-posix \
    go build -a -o "$work/initialise.exe" docs/examples/initialise.go
  cmake -G Ninja -S docs/examples -B "$work/cmake" -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix -DCMAKE_PREFIX_PATH="$1" \
    -DCMAKE_DISABLE_FIND_PACKAGE_OpenCL=true
  cmake --build "$work/cmake"
  env -C "$work" wine initialise.exe données
  env -C "$work" wine kiln-post.exe verify --datadir données --percent 100
  test -f "$work/données/postdata_0.bin"
  # Wine's OpenCL.dll passes calls on to pocl.
  env -u WINEDLLOVERRIDES wine "$work/kiln-info.exe" --self-test --json | grep '"api": "opencl"'
}

# FOLDER of an installation.
zip_for_windows() {
  local name
  name=kiln-$(wine "$1/bin/kiln-info.exe" --version | tr -d '\r')-windows-x86_64
  copy_licences "$1/share/doc/kiln" libre2-dev libsodium-dev mingw-w64-common "${libarchive_licences[@]}"
  ln -sfn "$1" "build/cross/$name"
  (cd build/cross && rm -f "$name.zip" && zip -qr "$name.zip" "$name" && rm "$name")
  echo "build/cross/$name.zip"
}

# Debian 12's QEMU aborts when a child of fork starts a thread. Debian 13's is static, and runs anywhere.
fetch_qemu() {
  use_suites "$1" trixie
  download "$1" qemu-user
  unpack_downloads "$1" "$1"
}

cross() {
  install_build_packages xz-utils
  seed_wraps
  local target directory
  for target in "$@"; do
    directory=build/cross/$target
    if [[ $target == aarch64-linux ]]; then
      install g++-aarch64-linux-gnu
      fetch_once qemu fetch_qemu
      PATH=$store/qemu/usr/bin:$PATH
      fetch_libarchive "$target" aarch64-linux-gnu-gcc Linux
    else
      install g++-mingw-w64-x86-64-posix cmake wine wine64 zip
      install_unless go golang-go
      fetch_libarchive "$target" x86_64-w64-mingw32-gcc-posix Windows
      start_wine
    fi
    prepare_sysroot "$target"
    configure "$directory" --cross-file "packaging/cross/$target.ini" --cross-file "$directory-root.ini" \
      --prefix=/ --libdir=lib -Dpkgconfig.relocatable=true -Dstrip=true -Dwerror=true
    meson install -C "$directory" --quiet --destdir "$PWD/$directory-installed"
    run_tests "$directory" --suite host --timeout-multiplier 4
    if [[ $target == x86_64-windows ]]; then
      check_windows_clients "$PWD/$directory-installed"
      zip_for_windows "$PWD/$directory-installed"
    fi
  done
  summarise
}
