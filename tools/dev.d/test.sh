# The test suite, its coverage, and the fuzzer.
# shellcheck shell=bash

install_test_packages() {
  install_build_packages openmpi-bin cmake fakeroot git
  install_unless go golang-go
  install_unless cargo cargo
}

# Also the simulator, and the compilers for GPUs.
install_full_test_packages() {
  install_test_packages
  if grep -qsx VERSION_CODENAME=trixie /etc/os-release; then
    install clang-19 libclc-19 rocm-device-libs-17
    use_debian_12s_oclgrind
  else
    install clang-15 libclc-15 rocm-device-libs oclgrind
  fi
}

logs=()

# DIRECTORY, then arguments for meson test. A failure shows in the summary.
run_tests() {
  rm -f "$1"/meson-logs/testlog*
  logs+=("$1/meson-logs")
  meson test --no-rebuild --print-errorlogs --num-processes "$(cores)" -C "$@" || true
}

# DIRECTORY, the value for b_sanitize, and then more options for meson.
configure_sanitized() {
  configure "$1" -Db_sanitize="$2" -Db_lundef=false -Dmpi=disabled -Dcuda=disabled -Dunity=on \
    -Dunity_size=100 -Db_pch=true "${@:3}"
  mkdir -p build/test/cache
  ln -sfn ../../test/cache "$1/test/cache" # The kernels are compiled already.
}

declare -A sanitizers=([asan]='address,undefined' [tsan]=thread)

# Only the suites with the most threads, built in the way that compiles fastest: with little
# optimisation, and checks that are calls.
sanitize_briefly() {
  local directory=build/$1-quick
  configure_sanitized "$directory" "${sanitizers[$1]}" -Doptimization=g \
    -Dcpp_args=--param=asan-instrumentation-with-call-threshold=0
  ninja -C "$directory" test/test-{optim,post,postdata,runtime,scan}
  run_tests "$directory" 'optim_calls cpu' 'post_calls cpu' 'post_faults cpu' postdata_devices \
    cancelling 'hangs cpu' 'host_memory cpu' 'late_launches cpu' 'runtime_handles cpu' \
    'scan_calls cpu' scan_limits scan_refusals scan_spans
}

sanitize_fully() {
  local directory=build/$1-full
  configure_sanitized "$directory" "${sanitizers[$1]}" -Doptimization=2
  ninja -C "$directory"
  run_tests "$directory" --suite sanitizable --timeout-multiplier 6
}

# asan, tsan or both.
sanitize() {
  install_build_packages
  local name
  for name in "$@"; do timed "$name" sanitize_briefly "$name"; done
  summarise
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

# The folders of test/ that have a list of runs.
subjects() { grep -l '^subjects +=' test/*/meson.build | cut -d / -f 2; }

# quick or full, and then a subject or nothing.
install_for_tests() {
  if [[ $1 == full ]]; then install_full_test_packages; else install_test_packages; fi
  if [[ $2 == '' || $2 == python ]]; then
    enable_python
    install_arrow_libraries
    if [[ $1 == full ]]; then install_torch; fi
  fi
}

# --full, a subject, both or neither.
run_suite() {
  local word tier=quick subject='' selection=(--no-suite full)
  for word in "$@"; do
    if [[ $word == --full ]]; then
      tier=full
      selection=(--setup full)
    elif [[ -z $subject ]] && grep -qxF -e "$word" <(subjects); then
      subject=$word
    else
      refuse "test takes --full and one of these subjects, not ${word@Q}: $(subjects | xargs)"
    fi
  done
  timed installing install_for_tests "$tier" "$subject"
  timed building compile ${subject:+"subject-$subject"}
  timed testing run_tests build "${selection[@]}" ${subject:+--suite "$subject"}
  if [[ $tier == full && -z $subject ]]; then
    timed asan sanitize_fully asan
    timed tsan sanitize_fully tsan
  fi
  summarise
}

coverage() {
  install_test_packages
  install gcovr
  local directory=build/coverage
  # Atomic counters would make the threaded loops ten times slower. A race may lose a count, but
  # not the first.
  configure "$directory" -Db_coverage=true -Db_pch=true -Doptimization=g -Dcpp_args=-fprofile-update=single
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
  compile lib/scan/unicode_tables.inc
  mkdir -p build/fuzz/corpus
  clang++-19 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    -I . -I build/lib -I include -I lib -o build/fuzz/compiler test/scan/fuzz_compiler.cpp \
    lib/core/parallel.cpp lib/core/os/posix/{limits,system}.cpp \
    lib/scan/{syntax,compile}/*.cpp -lfmt -lre2
  build/fuzz/compiler -max_total_time="$1" -max_len=200 -len_control=0 -timeout=20 \
    -artifact_prefix=build/fuzz/ build/fuzz/corpus
}
