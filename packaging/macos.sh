#!/usr/bin/env bash
# Makes a relocatable tarball in build/dist, on macOS. It signs as SIGNING_IDENTITY, or else ad hoc.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Homebrew does not link ICU into its prefix, since macOS has a private copy.
icu=$(brew --prefix icu4c)
# macOS has libarchive, but not its headers. Homebrew's library would tie the tarball to Homebrew.
mkdir -p build/macos-pkgconfig
printf 'Name: libarchive\nDescription: In macOS\nVersion: %s\nCflags: -I%s/include\nLibs: -larchive\n' \
  "$(/usr/bin/tar --version | sed -E 's/.*libarchive ([0-9.]+).*/\1/')" "$(brew --prefix libarchive)" \
  >build/macos-pkgconfig/libarchive.pc
export PKG_CONFIG_PATH=$PWD/build/macos-pkgconfig:$icu/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

folder=$PWD/build/kiln-bundle
meson setup build/macos --prefix="$folder" --libdir=lib --wrap-mode=forcefallback -Dtests=false \
  -Dmpi=disabled -Dpkgconfig.relocatable=true
meson install -C build/macos
cp subprojects/fmt/LICENSE.rst "$folder/share/doc/kiln/LICENSE.fmt"
cp subprojects/nlohmann_json/LICENSE.MIT "$folder/share/doc/kiln/LICENSE.nlohmann_json"
for wrap in cli11 libsodium re2 tomlplusplus; do
  cp "subprojects/$wrap/LICENSE" "$folder/share/doc/kiln/LICENSE.$wrap"
done
cp "$icu/LICENSE" "$folder/share/doc/kiln/LICENSE.icu"
cp subprojects/opencl-clhpp/LICENSE.txt "$folder/share/doc/kiln/LICENSE.opencl-clhpp"

signing=(--sign -)
if [[ -n ${SIGNING_IDENTITY:-} ]]; then
  signing=(--sign "$SIGNING_IDENTITY" --options runtime --timestamp)
fi
# Meson names installed libraries by their absolute paths.
for file in "$folder"/lib/{libkiln.0,libgpu-setup,libkiln-libpost}.dylib "$folder"/bin/*; do
  install_name_tool -change "$folder/lib/libkiln.0.dylib" @rpath/libkiln.0.dylib "$file"
  if [[ $file == *.dylib ]]; then install_name_tool -id "@rpath/${file##*/}" "$file"; fi
  codesign --force "${signing[@]}" "$file"
done

name=kiln-$("$folder/bin/kiln-info" --version)-macos-$(uname -m)
mkdir -p build/dist
mv "$folder" "build/$name"
"build/$name/bin/kiln-info" --list
tar -C build -czf "build/dist/$name.tar.gz" "$name"
