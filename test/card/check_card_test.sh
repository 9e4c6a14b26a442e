#!/usr/bin/env bash
# How check-card runs its steps, in a bundle of mocks. `tools/dev rehearse` runs the real ones.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle="$work/it's a bundle"
mkdir -p "$bundle"/{bin,tests}
cp "$(dirname "$0")/check-card" "$bundle"
cd "$work"

# Beside an integrated GPU, OpenCL reaches the card only once an ICD file names NVIDIA's library.
export OCL_ICD_VENDORS=$work/vendors
mkdir vendors
echo libigdrcl.so >vendors/intel.icd
cat >"$bundle/bin/kiln-info" <<'END'
#!/bin/sh
api=cuda
if grep -qr libnvidia-opencl "$OCL_ICD_VENDORS"; then api=opencl; fi
if [ -n "$NO_CARD" ]; then
  echo '0  host   cpu   Host reference (default)'
elif [ "$1" = --json ]; then
  printf '      "cuda": %s,\n' false true false
else
  if grep -qr libigdrcl "$OCL_ICD_VENDORS"; then echo '0  opencl gpu   Integrated'; fi
  printf '1  %-6s gpu   Card (default)\n2  host   cpu   Host reference\n' $api
fi
END
chmod +x "$bundle/bin/kiln-info"
cat >"$bundle/tests/steps.sh" <<'END'
stage Mishaps 50
step 9 crash sh -c 'echo last words; kill -SEGV $$'
step 9 failure false
step 1 'deaf hang' sh -c 'trap "" TERM; sleep 600'
step 9 absence sh -c 'exit 77'
step 9 'written early' grep -q 'last words' "$report"
stage Slow 1
step 9 late true
stage Last 100
step 9 driver sh -c 'grep libnvidia-opencl "$OCL_ICD_VENDORS"/*.icd'
step 600 endless sh -c 'echo $$ >endless; exec sleep 600'
END

# The exit status, then check-card's arguments.
exits_with() {
  local status=0
  "$bundle/check-card" "${@:2}" >screen 2>&1 || status=$?
  cat screen
  ((status == $1))
}

# FILE, then patterns.
has() {
  local pattern
  for pattern in "${@:2}"; do grep -qE -e "$pattern" "$1" || { echo "$1 lacks: $pattern" && false; }; done
}

exits_with 1 --seconds 60 --only 'crash|failure|hang|absence|early|late|driver'
for file in screen kiln-card-report.txt; do
  has "$file" 'No ICD file names libnvidia-opencl.so.1' 'crash: CRASHED with SIGSEGV' \
    'failure: FAILED with status 1' 'deaf hang: TIMED OUT after 1 s' 'absence: skipped' \
    'written early: passed' 'late: not started' 'driver: passed' '^Mishaps +1 +3 +0 +1$' \
    'Checking provider 1 .*through: OpenCL CUDA$'
done

exits_with 0 --only driver --provider 0
has screen 'Checking provider 0 .*through: OpenCL$'
has kiln-card-report.txt 'last words'

exits_with 1 --seconds 10 --only endless
has screen 'endless: cut short' '^Last +0 +0 +1 +0$'

rm endless
"$bundle/check-card" --only 'driver|endless' -o stopped >screen &
until [[ -s endless ]]; do sleep 0.1; done
kill $!
if wait $!; then exit 1; fi
has stopped Interrupted '^Last +1 +0 +0 +0$'
has screen 'Please send this file: stopped'
timeout 60 tail --pid="$(<endless)" --sleep-interval=0.1 -f /dev/null

NO_CARD=1 exits_with 2
has screen 'no driver reaches a GPU'
for mistake in --fast '--seconds 8m' '--seconds 010' '--only (' '--only nothing' \
  '--provider 2' '--provider 3' '--provider .' -o '-o absent/file'; do
  # shellcheck disable=SC2086 # These are several words.
  exits_with 2 $mistake
done
