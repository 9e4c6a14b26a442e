# The test suite, its coverage, and the fuzzer.
# shellcheck shell=bash

test_packages=(openmpi-bin cmake fakeroot git)

install_test_packages() {
  if grep -qsx VERSION_CODENAME=trixie /etc/os-release; then
    install_build_packages "${test_packages[@]}" clang-19 libclc-19 rocm-device-libs-17
    use_debian_12s_oclgrind
  else
    install_build_packages "${test_packages[@]}" clang-15 libclc-15 rocm-device-libs oclgrind
  fi
  install_unless go golang-go
  install_unless cargo cargo
}

logs=()
setup=quick

# DIRECTORY, then arguments for meson test. A failure shows in the summary.
run_tests() {
  rm -f "$1"/meson-logs/testlog*
  logs+=("$1/meson-logs")
  meson test --no-rebuild --print-errorlogs --num-processes "$(cores)" -C "$@" || true
}

# NAME, then the value for b_sanitize. CI runs only the suites with the most threads, and builds in
# the way that compiles fastest: in unity, with little optimisation, and checks that are calls.
run_sanitized() {
  local directory=build/$1-$setup options=(-Doptimization=2)
  if [[ $setup == quick ]]; then
    options=(-Doptimization=g -Dcpp_args=--param=asan-instrumentation-with-call-threshold=0)
  fi
  configure "$directory" -Db_sanitize="$2" -Db_lundef=false -Dmpi=disabled -Dcuda=disabled \
    -Dunity=on -Dunity_size=100 "${options[@]}"
  ln -sfn ../../test/cache "$directory/test/cache" # The kernels are compiled already.
  if [[ $setup == full ]]; then
    ninja -C "$directory"
    run_tests "$directory" --suite sanitizable --timeout-multiplier 6
  else
    ninja -C "$directory" lib/kiln-trial test/test-{optim,post,postdata,scan}
    run_tests "$directory" 'optim_calls cpu' 'post_calls cpu' 'post_faults cpu' postdata_devices \
      'scan_calls cpu' scan_limits scan_refusals
  fi
}

summarise() {
  local folder results passed skipped failed
  # A run that left no log is a failure too.
  results=$(for folder in "${logs[@]}"; do
    sed 's/.*"result": "\([A-Z]*\)".*/\1/' "$folder"/testlog*.json || echo MISSING
  done)
  passed=$(grep -cx OK <<<"$results" || true)
  skipped=$(grep -cx SKIP <<<"$results" || true)
  failed=$(grep -cvxE 'OK|SKIP' <<<"$results" || true)
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}

run_suite() {
  if [[ ${1:-} == --full ]]; then setup=full; fi
  install_test_packages
  enable_python
  if [[ $setup == full ]]; then install_torch; fi
  compile
  run_tests build --setup "$setup"
  run_sanitized asan address,undefined
  run_sanitized tsan thread
  summarise
}

coverage() {
  install_test_packages
  install gcovr
  local directory=build/coverage
  # Atomic counters would make the threaded loops ten times slower. A race may lose a count, but
  # not the first.
  configure "$directory" -Db_coverage=true -Doptimization=g -Dcpp_args=-fprofile-update=single
  mkdir -p build/test/cache
  ln -sfn ../../test/cache "$directory/test/cache"
  ninja -C "$directory"
  find "$directory" -name '*.gcda' -delete
  run_tests "$directory" --suite library --timeout-multiplier 6
  gcovr --root . --filter lib/ --fail-under-line 90 --gcov-ignore-parse-errors \
    --html-details "$directory/meson-logs/coverage.html" --txt - "$directory/lib"
  summarise
}

# SECONDS. What it finds stays in build/fuzz.
fuzz() {
  install_build_packages clang-19 libclang-rt-19-dev
  compile lib/unicode_tables.inc
  mkdir -p build/fuzz/corpus
  clang++-19 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    -I . -I build/lib -I include -I lib -o build/fuzz/compiler test/scan/fuzz_compiler.cpp \
    lib/core/parallel.cpp lib/core/os/posix/{limits,system}.cpp \
    lib/scan/{syntax,compile}/*.cpp -lfmt -lre2
  build/fuzz/compiler -max_total_time="$1" -max_len=200 -len_control=0 -timeout=20 \
    -artifact_prefix=build/fuzz/ build/fuzz/corpus
}
