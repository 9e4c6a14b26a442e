#!/usr/bin/env bash
# Installs a wheel, or a git URL, in a fresh environment. It makes a directory with and without a
# driver, and tries the commands.
# usage: installs.sh WHAT_PIP_INSTALLS
set -euo pipefail
tests=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${PYTHON:-python3}" -m venv "$work/environment"
"$work/environment/bin/pip" install --quiet --disable-pip-version-check "$1"
cd "$work"
mkdir no-drivers

# The provider's API, and where the directory goes.
makes_directory() {
  environment/bin/python - "$@" <<'END'
import sys
import kiln_compute as kiln
assert [each.api for each in kiln.providers() if each.is_default] == [sys.argv[1]]
state = kiln.postdata.init(sys.argv[2], node_id=bytes(32), commitment_atx_id="11" * 32, units=2, labels_per_unit=512)
assert state.is_complete and kiln.postdata.verify(sys.argv[2], 2, context=kiln.Context("host"))
END
}
makes_directory opencl with
OCL_ICD_VENDORS=$work/no-drivers makes_directory host without
cmp with/postdata_0.bin without/postdata_0.bin
"$tests/installed_tools.sh" environment/bin
echo "$1 works"
