#!/usr/bin/env bash
# Runs as root in a user's directory, finished or killed at each write, keep its owners and modes.
# usage: owners.sh BUILD_DIRECTORY
set -euo pipefail
if ((EUID != 0)); then exec fakeroot "$0" "$@"; fi
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

user=54321:54322
atx=$(printf 'a%.0s' {1..64})
new=(--commitment-atx-id "$atx" --units 4 --labels-per-unit 64 --max-file-size 1024 --scrypt-n 2)

post() {
  LD_LIBRARY_PATH=$build/test/shims:${LD_LIBRARY_PATH:-} LD_PRELOAD="libio-shim.so ${LD_PRELOAD:-}" \
    "$build/tools/kiln-post" "$@" --provider host --progress none &>log
}

# MODE, then files.
expect() {
  stat -c '%u:%g %a %n' "${@:2}" | { ! grep -v "^$user $1 "; } || {
    echo "these should be $user $1"
    exit 1
  }
}

# A function that prepares home/data, the mode of its files, then the command.
at_every_write() {
  for ((at = 0; ; ++at)); do
    rm -rf home
    install -d -o "${user%:*}" -g "${user#*:}" home
    "$1"
    status=0
    SHIM_IO_AT=$at post "${@:3}" --datadir home/data 2>/dev/null || status=$?
    find home ! \( -uid "${user%:*}" -gid "${user#*:}" \) | diff /dev/null -
    if ((status == 0)); then break; fi
    grep -q 'shim: struck' log || { cat log && exit 1; }
  done
  ((at > 0))
  expect "$2" home/data/postdata_*
  expect 600 home/data/identity.key
}

nothing() { :; }

shared() {
  cp -r whole home/data
  chmod 640 home/data/postdata_*
  chown -R "$user" home/data
}

damaged() {
  shared
  rm home/data/postdata_[23].bin
}

post init --datadir whole "${new[@]}"
at_every_write nothing 600 init "${new[@]}"
at_every_write shared 640 init --units 5
at_every_write damaged 640 verify --repair
at_every_write damaged 640 merge whole

# Drivers write their caches under HOME, which sudo may leave as the user's.
env -u XDG_CACHE_HOME -u POCL_CACHE_DIR HOME="$work/home" "$build/tools/kiln-info" --list >log
find home ! -uid "${user%:*}" | diff /dev/null -
