# A static libarchive for what must run anywhere. Debian's shared one needs libxml2 and all of ICU.
# shellcheck shell=bash disable=SC2154 # fetch.sh sets store.

# The packages that have its licences.
# shellcheck disable=SC2034 # The other files read it.
libarchive_licences=(libarchive-dev libbz2-1.0 liblz4-1 liblzma5 libzstd1 zlib1g)

# Names of source packages, into FOLDER. These read untrusted input, so they are the newest, and have
# Debian's patches.
unpack_patched_sources() {
  local name
  rm -f build/cross/apt/updated
  for name in "${@:2}"; do
    rm -f build/cross/apt/"$name"_*.dsc
    cross_apt source --download-only "$name" # It checks the signed lists' sums.
    dpkg-source --no-check -x build/cross/apt/"$name"_*.dsc "$1/$name" >/dev/null
  done
}

# NAME, then C files, which need no configuring.
build_compressor() {
  mkdir "objects-$1"
  env -C "objects-$1" "$CC" -c -O2 -fPIC -w -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 "${@:2}"
  "$("$CC" -print-prog-name=ar)" rcs "../lib/lib$1.a" "objects-$1"/*.o
}

# NAME FOLDER TARGET, then options for cmake, which finds no library outside the prefix.
build_with_cmake() {
  cmake -G Ninja -S "$2" -B "objects-$1" -DCMAKE_C_FLAGS='-fPIC -w' -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_FIND_ROOT_PATH="${PWD%/*}" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DCMAKE_SYSTEM_PREFIX_PATH=/ --no-warn-unused-cli -Wno-dev "${@:4}" >/dev/null
  ninja -C "objects-$1" --quiet "$3"
  cp "$(find "objects-$1" -name "lib$1*.a")" "../lib/lib$1.a"
}

# PREFIX. The symbols stay private, or the Python module might call the interpreter's own zlib.
describe_libarchive() {
  local IFS=: libraries=(lib{archive,bz2,lz4,lzma,z,zstd}.a)
  cat >"$1/lib/pkgconfig/libarchive.pc" <<END
Name: libarchive
Description: Static, with its compressors
Version: $(sed -nE 's/^#define\s+ARCHIVE_VERSION_ONLY_STRING "(.*)"/\1/p' "$1/include/archive.h")
Cflags: -I\${pcfiledir}/../../include -DLIBARCHIVE_STATIC
Libs: $(printf "\${pcfiledir}/../%s " "${libraries[@]}")-Wl,--exclude-libs,${libraries[*]}
END
}

# PREFIX COMPILER SYSTEM
build_libarchive() (
  install cmake
  export CC=$2
  mkdir -p "$1"/{include,lib/pkgconfig,source}
  unpack_patched_sources "$1/source" bzip2 libarchive libzstd lz4 xz-utils zlib
  cd "$1/source" || return
  build_compressor bz2 "$PWD"/bzip2/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
  build_compressor lz4 "$PWD"/lz4/lib/lz4{,hc}.c
  build_compressor z "$PWD"/zlib/{adler32,crc32,deflate,inffast,inflate,inftrees,trees,zutil}.c
  build_compressor zstd "$PWD"/libzstd/lib/{common,compress,decompress}/*.c
  # Ninja refuses the rules for xz's symbolic links.
  build_with_cmake lzma xz-utils liblzma -DCMAKE_SYSTEM_NAME="$3" -DCREATE_{LZMA,XZ}_SYMLINKS=OFF
  cp -r bzip2/bzlib.h libarchive/libarchive/archive{,_entry}.h libzstd/lib/zstd{,_errors}.h \
    lz4/lib/lz4{,hc}.h xz-utils/src/liblzma/api/lzma{,.h} zlib/{zconf,zlib}.h ../include
  # glibc's iconv decodes old archives' names, but is outside the prefix. On Windows, a check would
  # run a program to ask whether zlib uses WINAPI.
  local special=-DICONV_INCLUDE_DIR=$1/include
  if [[ $3 == Windows ]]; then special=-DCMAKE_CROSSCOMPILING_EMULATOR=false; fi
  build_with_cmake archive libarchive archive_static -DCMAKE_SYSTEM_NAME="$3" "$special" \
    -DENABLE_{ACL,CAT,CNG,CPIO,OPENSSL,TAR,TEST,XATTR}=OFF
  describe_libarchive "$1"
  rm -rf "$1/source"
)

# TARGET COMPILER SYSTEM. Builds it once, and sets libarchive_path for pkg-config.
fetch_libarchive() {
  fetch_once "libarchive-$1" build_libarchive "${@:2}"
  libarchive_path=$store/libarchive-$1/lib/pkgconfig
}

fetch_release_libarchive() {
  if grep -qsx ID=debian /etc/os-release; then
    fetch_libarchive release cc Linux
    libarchive_path+=${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  else
    libarchive_path=${PKG_CONFIG_PATH:-}
    echo "tools/dev: outside Debian, the bundle needs the system's libarchive, and the wheel copies it" >&2
  fi
}
