#!/usr/bin/env bash
# A release's tools work from outside the checkout: at mainnet's N, kiln-post stays on the
# processor's own shape and gives the host's bytes.
# usage: installed_tools.sh FOLDER_OF_THE_TOOLS
set -euo pipefail
tools=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset KILN_VARIANT
export KILN_CACHE_DIR=$work/cache

# PROVIDER, which also names the directory.
init() {
  KILN_LOG=info "$tools/kiln-post" init --datadir "$1" --provider "$1" --units 4 \
    --id "$(printf '1%.0s' {1..64})" --commitment-atx-id "$(printf '2%.0s' {1..64})" \
    --labels-per-unit 256 --max-file-size 4KiB 2>&1 | tee "$1.log"
}
init cpu
init host
grep -E 'plan: (rows|words)[0-9]+ at N=8192' cpu.log
if grep 'kiln: warning' cpu.log; then exit 1; fi
for file in host/postdata_{{0..3}.bin,metadata.json}; do cmp "$file" "cpu/${file#*/}"; done

"$tools/kiln-info" --self-test
printf '[[rules]]\nid = "token"\nregex = "tok_[0-9]{8}"\n' >rules.toml
echo 'key = tok_12345678' >text
[[ $("$tools/kiln-scan" --rules rules.toml text) == $'text\ttoken' ]]
status=0
"$tools/kiln-secrets" --config rules.toml text || status=$?
((status == 1))
