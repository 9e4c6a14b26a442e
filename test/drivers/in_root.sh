#!/usr/bin/env bash
# Runs a command in a folder of unpacked Debian packages, whose programs have their paths compiled in.
# The mounts are private, and vanish with the command.
# usage: in_root.sh ROOT BUILD STORE COMMAND...
set -euo pipefail
if [[ -z ${KILN_IN_NAMESPACE:-} ]]; then
  options=(--mount)
  if ((EUID != 0)); then options+=(--map-root-user); fi
  KILN_IN_NAMESPACE=1 exec unshare "${options[@]}" "$0" "$@"
fi
root=$1
project=$(realpath "$(dirname "$0")/../..")
for folder in /proc /dev /sys /tmp "$project" "$2" "$3"; do
  mkdir -p "$root$folder"
  mount --rbind "$folder" "$root$folder"
done
# Kiln's programs need libraries that the root lacks. The root's own come first.
mkdir -p "$root/host"
mount --rbind /usr/lib/x86_64-linux-gnu "$root/host"
LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu:/host exec /usr/sbin/chroot "$root" "${@:4}"
