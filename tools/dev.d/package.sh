# The relocatable folder, its tarball, and the Debian package.
# shellcheck shell=bash

# PREFIX LIBDIR DESTINATION, then options for meson.
stage() {
  install_build_packages
  configure build/release -Dtests=false -Dstrip=true
  meson configure build/release --prefix="$1" --libdir="$2" "${@:4}" >/dev/null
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

# Everything goes in but the C and C++ runtimes, MPI and the vendor's driver.
bundle() {
  local folder=build/kiln-bundle
  stage / lib "$folder" -Dpkgconfig.relocatable=true
  env -u LD_LIBRARY_PATH ldd "$folder/bin/kiln-bench" |
    sed -n 's/.*\(libfmt\|libre2\|libtomlplusplus\|libsodium\|libOpenCL\)[^ ]* => \(.*\) (.*/\2/p' |
    xargs -d '\n' cp -L -t "$folder/lib"
  copy_licences "$folder/share/doc/kiln" libre2-dev libsodium-dev ocl-icd-libopencl1
  echo "Copy $folder ($(du -sh "$folder" | cut -f1)) anywhere, and run: bin/kiln-bench report"
}

# VERSION
make_deb() {
  local root=build/deb/debian/kiln libdir depends
  libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
  stage /usr "$libdir" "$root" -Dpkgconfig.relocatable=false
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

package() {
  umask 022
  bundle >/dev/null
  local version name
  version=$(build/kiln-bundle/bin/kiln-info --version)
  name=kiln-$version-linux-$(uname -m)
  rm -rf build/dist
  mkdir build/dist
  tar -C build --owner=0 --group=0 --sort=name --transform "s/^kiln-bundle/$name/" \
    -czf "build/dist/$name.tar.gz" kiln-bundle
  if command -v dpkg-deb >/dev/null; then make_deb "$version"; fi
  make_wheel build/dist
  PYTHON=build/python/bin/python test/python/installs.sh build/dist/*.whl >/dev/null
  ls -1 build/dist/*
}
