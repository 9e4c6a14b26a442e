#!/usr/bin/env bash
# Installs the build's Python package in a scratch folder, and runs pytest on that.
# usage: run.sh BUILD PYTHON PYTEST_ARGUMENT...
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
meson install -C "$1" --no-rebuild --quiet --tags python-runtime --destdir "$work"
PYTHONPATH=$(dirname "$(find "$work" -name kiln_compute)") "$2" -B -m pytest -p no:cacheprovider "${@:3}"
