#!/usr/bin/env bash
# An installation serves its tools, their man pages, and each of the manual's examples, from outside
# the checkout. STANDIN_FOLDER may name the stand-in CUDA driver's, and CLIENTS may choose
# among the parts that the last lines list.
# usage: installed_clients.sh PREFIX | --build BUILD_DIRECTORY
set -euo pipefail
source_root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset LD_LIBRARY_PATH

if [[ $1 == --build ]]; then
  meson install -C "$2" --no-rebuild --quiet --destdir "$work/root"
  prefix=$(dirname "$(dirname "$(find "$work/root" -path '*/bin/kiln-info')")")
  PKG_CONFIG_SYSROOT_DIR=$work/root
  export PKG_CONFIG_SYSROOT_DIR
else
  prefix=$(realpath "$1")
fi
PKG_CONFIG_PATH=$(dirname "$(find "$prefix"/lib* -name kiln.pc)")
export PKG_CONFIG_PATH
libdir=$(dirname "$PKG_CONFIG_PATH")
cp -r "$source_root/docs/examples" "$work"
cd "$work/examples"

# EXPECTED, then a command.
prints() {
  local output
  output=$("${@:2}")
  diff <(echo "$1") <(echo "$output")
}

# LANGUAGE PAGE
code_block() { sed -n "/^\`\`\`$1/,/^\`\`\`\$/{/^\`\`\`/!p}" "$source_root/$2"; }

# TOOL, then its commands. Its man page has every flag that its help has.
check_man_page() {
  local command flag
  for command in '' "${@:2}"; do
    "$prefix/bin/$1" ${command:+"$command"} --help
  done | grep -oE -- '--[a-z-]+' | sort -u | while read -r flag; do
    grep -qF -- "${flag//-/\\-}" <(gzip -dcf "$prefix/share/man/man1/$1.1"*) || {
      echo "the man page of $1 lacks $flag"
      return 1
    }
  done
}

first_label=8c7b34d495266b23799ddaddc2a1836b # gpu-post's.
read -ra flags < <(pkg-config --cflags --libs kiln)

check_man_pages() {
  check_man_page kiln-info
  check_man_page kiln-scan
  check_man_page kiln-secrets
  check_man_page kiln-post init verify status merge find-nonce reset
  check_man_page kiln-bench post postdata tune optim scan trace commit report
}

# Through pkg-config.
check_c() {
  for name in labels secrets train; do
    cc -std=c99 -pedantic -Wall -Wextra -Werror $name.c "${flags[@]}" -lm -Wl,-rpath,"$libdir" -o $name
  done
  prints $first_label sed -n 1p <(./labels)
  prints '1 0 3' ./secrets
  ./train | awk 'NR == 1 { first = $4 } END { exit !($4 ~ /^0\./ && $4 < first / 50) }'
}

# Through CMake, and from each family's page. It compares with the output of check_c's program.
check_cpp() {
  diff labels.cpp <(code_block cpp README.md)
  cmake -G Ninja -B cmake -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror'
  cmake --build cmake
  prints "$(./labels | tr -d '\n')" cmake/labels
  prints 'pattern 0 is in: password = hunter2' cmake/shared_queue

  for name in post optim scan trace commit; do
    code_block cpp docs/$name.md >page.cpp
    c++ -std=c++20 -Wall -Wextra -Werror page.cpp "${flags[@]}" -Wl,-rpath,"$libdir" -o page
    prints "$(code_block text docs/$name.md)" ./page
  done
}

# Through cgo.
check_go() {
  GOCACHE=$work/go CGO_LDFLAGS=-Wl,-rpath,$libdir go build initialise.go
  nonce=$(./initialise data)
  "$prefix/bin/kiln-post" verify --datadir data --percent 2 --provider host
  "$prefix/bin/kiln-post" status --datadir data --json | grep "\"nonce\": ${nonce#nonce },"
}

check_rust() {
  cp -r "$source_root/bindings/rust" crate
  LD_LIBRARY_PATH=$libdir CARGO_TARGET_DIR=$PWD/rust cargo test --offline --manifest-path crate/Cargo.toml
  columns=$'[5, 30, 0] of 32\n[2, 10, 0] of 32\n[3, 20, 0] of 32'
  prints "$columns" env LD_LIBRARY_PATH="$libdir" rust/debug/examples/sp1_trace
  prints $'[7785e4bd, 4584b58b, 7b5d61e6, 126b73be, 3793ab12, 02a13d31, 044b5292, 180c146a]\nrows [5, 1000000] hold [09cc2b30, 7a3fb2e6]' \
    env LD_LIBRARY_PATH="$libdir" rust/debug/examples/sp1_commit
  prints $'always: [2]\nfile 1: detector 0\nfile 1: detector 1' env LD_LIBRARY_PATH="$libdir" rust/debug/examples/keyhog_shard
  if [[ -n ${STANDIN_FOLDER:-} ]]; then
    prints "$columns" env LD_LIBRARY_PATH="$libdir:$STANDIN_FOLDER" rust/debug/examples/sp1_trace --cuda
  fi
}

for part in ${CLIENTS:-man_pages c cpp go rust}; do
  echo "$part"
  "check_$part"
done
