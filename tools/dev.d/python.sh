# The Python package: a private environment for its tools, and its wheel.
# shellcheck shell=bash

python=$PWD/build/python/bin/python

# PyPI's packages.
pip_install() {
  if [[ ! -x $python ]]; then
    install python3-dev python3-venv
    "$(PATH=/usr/bin:$PATH command -v python3)" -m venv build/python
  fi
  "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

# From now on, build/ has the package too.
enable_python() {
  install_build_packages
  pip_install nanobind==3.1.0 numpy pytest
  configure build -Dwerror=true
  if ! grep -qF bindings/python build/build.ninja; then
    meson configure build -Dpython_package=true -Dpython_interpreter="$python" >/dev/null
  fi
}

# The tests use PyTorch's private test data, which changes from release to release.
install_torch() { pip_install torch==2.16.0 expecttest; }

# FOLDER. The wheel holds the OpenCL loader, fmt and libsodium, and so needs nothing but glibc and libstdc++.
make_wheel() {
  local work=build/wheel
  install_build_packages
  pip_install auditwheel build patchelf wheel
  rm -rf "$work"
  "$python" -m build --wheel --outdir "$work/plain" -Csetup-args=-Dstrip=true . >/dev/null
  PATH=${python%/*}:$PATH auditwheel repair --wheel-dir "$work/whole" "$work"/plain/*.whl 2>"$work/log" ||
    { cat "$work/log" >&2; return 1; }
  "$python" -m wheel unpack --dest "$work/open" "$work"/whole/*.whl >/dev/null
  local notices=("$work"/open/*/*.dist-info)
  copy_licences "${notices[0]}" libsodium-dev ocl-icd-libopencl1
  pip_install nanobind==3.1.0
  cp "$(find build/python -path '*/nanobind-*' -name LICENSE)" "${notices[0]}/LICENSE.nanobind"
  "$python" -m wheel pack --dest-dir "$1" "$work"/open/* >/dev/null
}
