# The declarations that are generated and committed, so that users need no generator.
# shellcheck shell=bash disable=SC2154 # python.sh sets python.

rust_declarations=bindings/rust/src/sys.rs
python_stubs=bindings/python/kiln_compute/_native.pyi

# Debian 12's bindgen takes the newest libclang, and with 16 or later it drops unnamed enums.
bindgen_packages=(bindgen clang-14 libclang1-14)
bindgen() { CLANG_PATH=/usr/bin/clang-14 LIBCLANG_PATH=/usr/lib/llvm-14/lib command bindgen "$@"; }

print_rust_declarations() {
  local sized
  sized=$(grep -h -B 1 'size_t struct_size;' include/kiln/*.h | grep -oP '^typedef struct \K\w+' | LC_ALL=C sort)
  printf '#include <%s>\n' include/kiln/*.h | LC_ALL=C sort >build/bindings/kiln.h
  cat <<END
//! Kiln's C API, which its headers document. \`tools/dev bindings\` generates this file from them.
//!
//! \`Default\` gives a struct of zeros with its \`struct_size\` set, as the API expects.
#![allow(missing_docs, non_camel_case_types, clippy::all)]

sized_defaults!(${sized//$'\n'/, });
END
  # C leaves a constant's type open, so sed gives each the type of the field or result that holds it.
  bindgen build/bindings/kiln.h --allowlist-function 'kiln_.*' --allowlist-type 'kiln_.*' \
    --allowlist-var 'KILN_.*' --blocklist-type 'kiln_trace_size_of_.*' \
    --with-derive-default --no-default "${sized//$'\n'/|}" \
    --size_t-is-usize --no-layout-tests --disable-header-comment -- -I . -I include |
    sed -E -e '/^pub type _/d' \
      -e 's/^(pub const KILN_(OK|ERROR_\w+)): \w+/\1: kiln_status/' \
      -e 's/^(pub const KILN_SCAN_(UTF8|SKIP_REFUSED|UNFILTERED)): \w+/\1: u64/' \
      -e 's/_bindgen_ty_[0-9]+/u32/' -e 's/\btype_:/r#type:/'
}

print_python_stubs() {
  "$python" -m nanobind.stubgen --quiet --import build/bindings/python --module _native \
    --output-file build/bindings/stubgen.pyi
  echo '"""The types of the compiled module, from which "tools/dev bindings" generates this."""'
  cat build/bindings/stubgen.pyi
}

# Writes fresh copies of both files to build/bindings. The Python module must have been built.
generate_bindings() {
  local as_stubs=(--no-cache --quiet --stdin-filename "$python_stubs")
  print_rust_declarations | rustfmt --edition 2021 >build/bindings/sys.rs
  print_python_stubs | build/python/bin/ruff check --fix-only "${as_stubs[@]}" |
    build/python/bin/ruff format "${as_stubs[@]}" >build/bindings/_native.pyi
}

bindings() {
  install "${bindgen_packages[@]}"
  install_formatters
  enable_python
  compile python-package
  generate_bindings
  cp build/bindings/sys.rs "$rust_declarations"
  cp build/bindings/_native.pyi "$python_stubs"
}

refuse_stale_bindings() {
  local file
  install "${bindgen_packages[@]}"
  generate_bindings
  for file in "$rust_declarations" "$python_stubs"; do
    diff -u "$file" "build/bindings/${file##*/}" || refuse "$file is stale; run tools/dev bindings"
  done
}
