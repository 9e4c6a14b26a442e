# What check-card runs, with the most important first. The number after `step` is its limit in seconds.
# shellcheck shell=bash disable=SC2154 # check-card sets bundle, work, provider and apis.

export KILN_TEST_DATA=$bundle/tests/data KILN_TEST_PROVIDER=$provider
tests=("$bundle/lib/test-card" --catch_system_errors=no --color_output=no --report_level=short)
bench=$bundle/bin/kiln-bench
python=${PYTHON:-python3}
# The labels' known answers leave most lanes idle, and would spend their time checking a whole card.
export KILN_TEST_SCRATCH_MIB=256

# What stands in for a card in a rehearsal is up to ten thousand times slower, so it gets less work.
scrypt_n=(--scrypt-n 8192)
size=()
quads_answers=post_known_answers
if [[ -n ${KILN_TEST_REHEARSAL:-} ]]; then
  scrypt_n=(--scrypt-n 16)
  size=(--size 10000)
  quads_answers=post_known_answers/proofs_of_work
fi

# For each API: the variant that sends every family through it, and its shapes for labels.
declare -A variant_of=([OpenCL]=gpu [CUDA]=cuda-only)
declare -A shapes_of=([OpenCL]='lane quad' [CUDA]='cuda-lane cuda-quad')

# SECONDS SUITE API
suite() {
  if [[ $2 == optim_properties && $(fact exact_floats) == false ]]; then
    skip "$2, through $3" "only a card with exact floats must give the host's bits"
  else
    step "$1" "$2, through $3" "${tests[@]}" --run_test="$2" -- "${variant_of[$3]}"
  fi
}

# SECONDS TITLE API, then a command.
through() { step "$1" "$2, through $3" env KILN_VARIANT="${variant_of[$3]}" "${@:4}"; }

check_families() {
  local families kind family api
  mapfile -t families < <("${tests[@]}" --list_content 2>&1 | sed -n 's/_geometry\*$//p' | sort)
  if ((${#families[@]} == 0)); then record 'the test program' failed 'FAILED to list its suites'; fi
  # The properties compare each result's bits with the host's.
  for kind in known_answers properties; do
    for family in "${families[@]}"; do
      for api in "${apis[@]}"; do
        suite 45 "${family}_$kind" "$api"
      done
    done
  done
  for api in "${apis[@]}"; do suite 30 large_buffer "$api"; done
}

check_labels() {
  local api shape
  for api in "${apis[@]}"; do
    for shape in ${shapes_of[$api]}; do
      # Kiln checks what it times against the host, at this N and with all of the card's lanes.
      step 30 "labels on $shape" env KILN_VARIANT="$shape" KILN_LOG=info \
        "$bench" post --provider "$provider" "${scrypt_n[@]}" --rounds 1 --seconds 1 --extended
    done
  done
  for api in "${apis[@]}"; do
    step 45 "post_known_answers, on ${shapes_of[$api]#* }" \
      "${tests[@]}" --run_test="$quads_answers" -- "${shapes_of[$api]#* }"
    # The report has its processor time too, which shows whether the driver spins while it waits.
    through 40 'whole jobs, untuned' "$api" \
      "$bench" postdata --provider "$provider" "${scrypt_n[@]}" --rounds 1 --seconds 3 --directory "$work"
  done
}

# Prints why the wheel cannot be tried on this card, if it cannot.
unpack_wheel() {
  local in_python=(timeout --kill-after=1 30 "$python" -c)
  if [[ ${apis[*]} != *CUDA* ]]; then
    echo 'CUDA does not reach the card'
  elif ! "${in_python[@]}" 'import numpy, torch; assert torch.cuda.is_available()'; then
    echo "${python@Q} lacks NumPy, or a PyTorch that reaches the card"
  elif ! "${in_python[@]}" 'import sys; assert sys.version_info >= (3, 12)'; then
    echo 'the wheel needs Python 3.12 or later'
  elif ! "$python" -m zipfile -e "$bundle"/tests/*.whl "$work/python"; then
    echo 'the wheel does not unpack'
  fi
}

with_wheel=(env PYTHONPATH="$work/python${PYTHONPATH:+:$PYTHONPATH}" PYTHONDONTWRITEBYTECODE=1)
probes=("$python" "$bundle/tests/torch_probes.py")

# NAME, then any environment.
probe() { step 30 "PyTorch: $*" "${with_wheel[@]}" "${@:2}" "${probes[@]}" "$1"; }

check_pytorch() {
  local dtype
  pytorch_obstacle=$(unpack_wheel 2>>"$report")
  if [[ -n $pytorch_obstacle ]]; then
    skip PyTorch "$pytorch_obstacle"
    return
  fi
  probe hosts_bits
  for dtype in float32 bfloat16; do
    step 30 "PyTorch: speed in $dtype" \
      "${with_wheel[@]}" "$python" "$bundle/tests/adamw_torch.py" --device cuda --dtype "$dtype"
  done
  probe as_pytorch
  probe never_waits
  probe full_cache
  probe hosts_bits PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
  probe hosts_bits PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync
  probe busy_card
  probe slow_neighbour KILN_DEVICE_TIMEOUT=2
  probe graph_capture
  probe threads_and_exit
  probe queued_steps
  probe freed_memory
}

run_benchmarks() {
  local family api
  for api in "${apis[@]}"; do
    through 15 'transfers benchmark' "$api" "$bench" transfers --provider "$provider" "${size[@]}" --rounds 3 --seconds 0.05
  done
  for family in optim scan trace commit; do
    for api in "${apis[@]}"; do
      through 30 "$family benchmark" "$api" \
        "$bench" "$family" --provider "$provider" "${size[@]}" --extended --rounds 3 --seconds 0.02
    done
  done
}

tune() {
  step 75 tuning env KILN_LOG=info "$bench" tune --provider "$provider" "${scrypt_n[@]}"
  step 20 'labels, tuned' \
    "$bench" post --provider "$provider" "${scrypt_n[@]}" --rounds 1 --seconds 2 --extended
}

# ptxas may fuse a multiply and an add that lack .rn, and quad must shuffle. NVIDIA's OpenCL leaves
# its PTX in Kiln's cache.
# shellcheck disable=SC2016 # The step's shell expands it.
count_ptx_instructions='grep -rahoE "(fma|mul|add|div|sqrt)[.a-z]*\.f32|shfl\.sync" "$0" | sort | uniq -c | grep . || exit 77'

# TITLE TOOL, then a command. The stand-in driver sees neither a misaligned access nor one just past
# the end of an allocation.
sanitized() {
  if [[ ${apis[*]} == *CUDA* ]] && command -v compute-sanitizer >/dev/null; then
    step 30 "$2 on $1" compute-sanitizer --tool "$2" --target-processes all --error-exitcode 1 "${@:3}"
  else
    skip "$2 on $1" 'it needs CUDA and compute-sanitizer'
  fi
}

check_the_rest() {
  local tool
  if [[ ${apis[0]} == OpenCL ]]; then
    step 10 'instructions in PTX' sh -c "$count_ptx_instructions" "$KILN_CACHE_DIR"
    step 60 'plain forms' "${tests[@]}" --run_test='*_geometry' -- gpu-plain
  fi
  for tool in memcheck racecheck; do
    sanitized 'every family' "$tool" "${tests[@]}" --run_test='*_geometry' -- cuda-only
  done
  if [[ -z $pytorch_obstacle ]]; then
    sanitized PyTorch memcheck "${with_wheel[@]}" PYTORCH_NO_CUDA_MEMORY_CACHING=1 "${probes[@]}" hosts_bits
  fi
}

stage 'Answers and properties' 42
check_families
stage Labels 58
check_labels
stage PyTorch 74
check_pytorch
stage 'Other benchmarks' 86
run_benchmarks
stage Tuning 100
tune
stage 'If time is left' 100
check_the_rest
