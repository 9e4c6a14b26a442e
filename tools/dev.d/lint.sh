# Formatters, linters and the type checker.
# shellcheck shell=bash

# MinGW is for its headers, with which clang-tidy reads the Windows port.
lint_packages=(clang-format-19 clang-tidy-19 shellcheck g++-mingw-w64-x86-64-posix)

formatted_python=(bindings/python test/card test/python tools/benchmarks)

# Patterns of names.
sources() {
  local pattern
  for pattern in "$@"; do
    find bindings cl cuda docs include lib packaging test tools -name target -prune -o -name "$pattern" -print
  done
}

formatted_sources() { sources '*.c' '*.cpp' '*.hpp' '*.h' '*.cl' '*.cu' '*.cuh'; }

install_formatters() {
  pip_install mypy==2.5.0 ruff==0.17.8
  install_unless gofmt golang-go
  if ! rustfmt --version &>/dev/null; then install rustfmt; fi
}

format() {
  install clang-format-19
  install_formatters
  formatted_sources | xargs clang-format-19 -i
  sources '*.go' | xargs gofmt -w
  sources '*.rs' | xargs rustfmt --edition 2021
  build/python/bin/ruff format --no-cache --quiet "${formatted_python[@]}"
}

# FILE. Most of clang-tidy's time goes into system headers, so it reads lib/, test/ and tools/ as one
# unit each. The name makes its analyser treat included sources as the main file's.
join_for_tidy() {
  local unit=${1%%/*}
  case $1 in
    */windows/*) unit=windows ;;
    # These have the same names as others in their unit.
    */api.cpp | */team_handover.cpp | */cuda/disabled.cpp | */fuzz_*.cpp | docs/*) unit=${1%.cpp} ;;
    *)
      # Those that this configuration does not build may lack their headers.
      grep -qF "$1" build/compile_commands.json build/test/*.cpp || return 0
      if [[ $1 == test/shims/* || $1 == test/support/main.cpp ]]; then unit=test-harness; fi
      # These include the public classes. The C API and the tests of the internals open both kiln
      # and kiln::impl, where names such as Context would then be ambiguous.
      if [[ $1 == lib/compat/* ]]; then unit=compat; fi
      if [[ $1 == lib/secrets/* ]]; then unit=secrets; fi
      if [[ $1 == tools/kiln_secrets/* ]]; then unit=secrets-tool; fi
      if [[ $1 == tools/embed/* ]]; then unit=embed; fi
      if [[ $1 == test/* ]] && grep -qE 'include "kiln/(kiln|scan).hpp' "$1"; then unit=test-classes; fi
      if [[ $1 == test/clients/* ]]; then unit=test-harness; fi
      if [[ $1 == */standin/* ]]; then unit=standin; fi
      # Kernels bring their own types and macros.
      if [[ $1 == */standin/kernels_* || $1 == */host_shape.cpp ]]; then unit=${1%.cpp}; fi
      ;;
  esac
  printf '#undef main\n#define main %s\n#include "%s" // NOLINT\n' "${1//[^a-z]/_}" "$PWD/$1" \
    >>"build/lint/UnifiedSource-${unit//\//-}.cpp"
}

# Prints the defines and the folders of headers that the build uses, all together.
build_flags() {
  grep -oE ' -(I|isystem ?)/[^ ]+' build/compile_commands.json | sed 's|^[^/]*|-isystem|' | sort -u
  grep -oE -- '-D\w+(=[0-9]+|=\\+")?' build/compile_commands.json | sed 's/=\\*"$/=""/' | sort -u
}

# Those that need CUDA's header only where the build has found it.
c_sources() {
  if grep -qF runtime/cuda/driver.cpp build/compile_commands.json; then
    sources '*.c'
  else
    sources '*.c' | xargs grep -LF '#include <cuda.h>'
  fi
}

tidy() {
  local flags mingw=/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++
  mapfile -t flags < <(build_flags)
  flags+=(-std=c++20 -Wall -Wextra -Wshadow -I . -I build -I build/cl -I build/lib -I include -I lib
    -I test -I tools -I test/shims/standin -UHOST_SHAPE -DHOST_SHAPE=kBaselineShape)
  rm -rf build/lint
  mkdir -p build/lint/include
  sources '*.cpp' | sort | while read -r file; do join_for_tidy "$file"; done
  find build/lint -name '*.cpp' ! -name '*-windows.cpp' -print0 | xargs -0 ls -S |
    xargs -P "$(cores)" -I {} clang-tidy-19 --quiet {} -- "${flags[@]}"

  ln -s /usr/include/fmt build/lint/include
  clang-tidy-19 --quiet build/lint/*-windows.cpp -- --target=x86_64-w64-mingw32 -std=c++20 -Wall \
    -Wextra -I include -I lib -I tools -nostdinc++ \
    -isystem{build/lint/include,"$mingw"{,/x86_64-w64-mingw32}}
  mapfile -t flags < <(build_flags)
  c_sources | xargs -I {} clang-tidy-19 --quiet {} -- -std=c99 -Wall -Wextra -I include "${flags[@]}"
}

# The files that one shell reads. Of two functions with one name, it would silently keep the later.
refuse_repeated_functions() {
  awk '/^[ \t]*(function[ \t]+[A-Za-z0-9_:.-]+|[A-Za-z0-9_:.-]+[ \t]*\([ \t]*\))/ {
    name = $1 == "function" ? $2 : $1
    sub(/[({].*/, "", name)
    place = FILENAME ":" FNR
    if (name in first) {
      print "the function " name " is defined at " first[name] " and again at " place
      status = 1
    }
    first[name] = place
  }
  END { exit status }' "$@" >&2
}

lint_shell() {
  local script scripts
  mapfile -t scripts < <(sources '*.sh' check-card)
  shellcheck --external-sources tools/dev .ci/run "${scripts[@]}"
  refuse_repeated_functions tools/dev tools/dev.d/*.sh
  refuse_repeated_functions test/card/{check-card,steps.sh}
  for script in .ci/run "${scripts[@]}"; do refuse_repeated_functions "$script"; done
}

lint_other_languages() {
  sources '*.py' '*.pyi' | xargs build/python/bin/ruff check --no-cache --quiet
  build/python/bin/ruff format --no-cache --quiet --diff "${formatted_python[@]}"
  sources '*.py' '*.pyi' | grep -v ^test/python/ | xargs build/python/bin/mypy --cache-dir build/mypy

  sources '*.go' | xargs gofmt -d | diff /dev/null -
  sources '*.go' | PKG_CONFIG_PATH=$PWD/build/meson-uninstalled CGO_CFLAGS=-I$PWD/include xargs go vet

  install_unless cargo cargo
  if ! clippy-driver --version &>/dev/null; then install rust-clippy; fi
  sources '*.rs' | xargs rustfmt --edition 2021 --check
  PKG_CONFIG_PATH=$PWD/build/meson-uninstalled CARGO_TARGET_DIR=$PWD/build/rust \
    cargo clippy --manifest-path bindings/rust/Cargo.toml --offline --quiet --all-targets -- -D warnings
}

lint() {
  install_build_packages "${lint_packages[@]}"
  install_formatters
  enable_python
  timed build compile
  formatted_sources | xargs clang-format-19 --dry-run --Werror
  lint_shell
  refuse_stale_bindings
  timed 'other languages' lint_other_languages
  timed clang-tidy tidy 2> >(grep -v 'warnings\? generated' >&2)
  echo "lint passed"
}
