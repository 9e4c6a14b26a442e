# Releases: the relocatable folder, its tarball, and the Debian package.
# shellcheck shell=bash disable=SC2154 # fetch.sh and libarchive.sh set these.

# PREFIX LIBDIR DESTINATION, then options for meson.
stage() {
  install_build_packages
  fetch_release_toolkit
  configure build/release --native-file "$toolkit/meson.ini" -Dcuda=enabled -Dstrip=true -Dtests=false
  meson configure build/release -Dtests=false --prefix="$1" --libdir="$2" "${@:4}" >/dev/null
  rm -rf "$3"
  meson install -C build/release --quiet --destdir "$PWD/$3"
}

# The licences of the Debian packages whose code is in our files, into FOLDER.
copy_licences() {
  local folder=$1 package
  shift
  for package in libcli11-dev libfmt-dev libicu-dev libtomlplusplus-dev nlohmann-json3-dev \
    opencl-clhpp-headers "$@"; do
    if [[ -f /usr/share/doc/$package/copyright ]]; then
      cp "/usr/share/doc/$package/copyright" "$folder/LICENSE.${package%-dev}"
    else
      echo "tools/dev: add the licence of $package to $folder before you distribute it" >&2
    fi
  done
}

bundle=build/kiln-bundle

# PROGRAM, then the names of its libraries that go into the bundle with it.
copy_libraries() {
  local IFS='|'
  env -u LD_LIBRARY_PATH ldd "$1" | sed -nE "s/^\s*lib(${*:2})\.so\S* => (.*) \(.*/\2/p" |
    xargs -d '\n' cp -L -t "$bundle/lib"
}

# Everything goes in but the C and C++ runtimes, MPI and the vendor's driver.
make_bundle() {
  install_build_packages
  fetch_release_libarchive
  stage / lib "$bundle" -Dpkgconfig.relocatable=true -Dpkg_config_path="$libarchive_path"
  copy_libraries "$bundle/bin/kiln-bench" fmt re2 tomlplusplus sodium OpenCL
  copy_licences "$bundle/share/doc/kiln" libre2-dev libsodium-dev ocl-icd-libopencl1 "${libarchive_licences[@]}"
}

add_tests_to_bundle() {
  local program=build/release/test/test-card
  meson configure build/release -Dtests=true >/dev/null
  ninja -C build/release test/test-card
  strip -o "$bundle/lib/test-card" "$program"
  copy_libraries "$program" boost_unit_test_framework opencl-shim
  copy_licences "$bundle/share/doc/kiln" libboost-test-dev
  pip_install patchelf
  # shellcheck disable=SC2016 # The loader expands it.
  build/python/bin/patchelf --set-rpath '$ORIGIN' "$bundle"/lib/{test-card,libopencl-shim.so}

  mkdir -p "$bundle/tests/data"
  cp test/data/*.json "$bundle/tests/data"
  cp test/card/{steps.sh,torch_probes.py} tools/benchmarks/adamw_torch.py "$bundle/tests"
  cp test/card/check-card "$bundle"
  make_wheel "$bundle/tests"
}

# --tests, or nothing.
bundle() {
  make_bundle
  if [[ -z $1 ]]; then
    echo "Copy $bundle ($(du -sh "$bundle" | cut -f1)) anywhere, and run: bin/kiln-bench report"
    return
  fi
  add_tests_to_bundle
  tar -C build --owner=0 --group=0 -czf "$bundle.tar.gz" kiln-bundle
  if (($(stat -c %s "$bundle.tar.gz") >= 40 << 20)); then refuse "$bundle.tar.gz has outgrown 40 MiB"; fi
  echo "Unpack $bundle.tar.gz ($(du -h "$bundle.tar.gz" | cut -f1)) beside a GPU, and run: kiln-bundle/check-card"
}

# check-card with no card: on pocl posing as one, and on the stand-in CUDA driver.
rehearse() {
  if [[ ! -x $bundle/check-card ]]; then refuse "first run: tools/dev bundle --tests"; fi
  compile test/shims/standin/libcuda.so.1
  mkdir -p build/test/no-drivers
  rm -f build/rehearsal-*.txt
  local status=0 check=(env KILN_TEST_REHEARSAL=1 "$bundle/check-card" --seconds 2400)
  CUDA_VISIBLE_DEVICES='' SHIM_GPU=discrete LD_PRELOAD=libopencl-shim.so LD_LIBRARY_PATH=$PWD/$bundle/lib \
    "${check[@]}" -o build/rehearsal-opencl.txt || status=$?
  OCL_ICD_VENDORS=$PWD/build/test/no-drivers LD_LIBRARY_PATH=$PWD/build/test/shims/standin \
    STANDIN_MEMORY_MIB=1024 STANDIN_VERSION=12000 "${check[@]}" -o build/rehearsal-cuda.txt || status=$?
  return "$status"
}

# VERSION
make_deb() {
  local root=build/deb/debian/kiln libdir depends
  libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
  # With the system's libarchive, which apt keeps patched.
  stage /usr "$libdir" "$root" -Dpkgconfig.relocatable=false -Dpkg_config_path="${PKG_CONFIG_PATH:-}"
  mv "$root/usr/share/doc/kiln/LICENSE" "$root/usr/share/doc/kiln/copyright"
  copy_licences "$root/usr/share/doc/kiln"
  chmod a-x "$root/usr/$libdir"/*.so*
  gzip -9n "$root"/usr/share/man/man1/*

  # kiln-post-mpi is left out of this, so that MPI stays optional.
  mkdir "$root/DEBIAN"
  echo "libkiln 0 kiln (>= $1)" >"$root/DEBIAN/shlibs"
  echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
  printf 'Source: kiln\n\nPackage: kiln\nArchitecture: any\n' >build/deb/debian/control
  depends=$(cd build/deb && dpkg-shlibdeps -O -xkiln --warnings=0 \
    debian/kiln/usr/bin/kiln-{bench,info,post,scan,secrets} "debian/kiln/usr/$libdir/libkiln.so.0")
  sed -e "s/@version@/$1/; s/@architecture@/$(dpkg --print-architecture)/" \
    -e "s/@size@/$(du -sk "$root/usr" | cut -f1)/; s/@depends@/${depends#*=}/" \
    packaging/debian-control.in >"$root/DEBIAN/control"
  dpkg-deb --root-owner-group --build "$root" build/dist >/dev/null
}

# Each file of build/dist, from outside the checkout.
try_packages() {
  local work
  work=$(mktemp -d)
  tar -C "$work" -xf build/dist/*.tar.gz
  test/installed_tools.sh "$work"/kiln-*/bin
  if command -v dpkg-deb >/dev/null; then
    dpkg-deb -x build/dist/*.deb "$work/deb"
    test/installed_tools.sh "$work/deb/usr/bin"
  fi
  PYTHON=$toolkit/bin/python test/python/installs.sh build/dist/*.whl
  rm -rf "$work"
}

package() {
  umask 022
  make_bundle
  local version name
  version=$("$bundle/bin/kiln-info" --version)
  name=kiln-$version-linux-$(uname -m)
  rm -rf build/dist
  mkdir build/dist
  tar -C build --owner=0 --group=0 --sort=name --transform "s/^kiln-bundle/$name/" \
    -czf "build/dist/$name.tar.gz" kiln-bundle
  if command -v dpkg-deb >/dev/null; then make_deb "$version"; fi
  make_wheel build/dist
  try_packages
  ls -1 build/dist/*
}
