# The Python package: a private environment for its tools, and its wheel.
# shellcheck shell=bash disable=SC2154 # fetch.sh and libarchive.sh set these.

python=$PWD/build/python/bin/python
nanobind=nanobind==3.1.0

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
  pip_install "$nanobind" numpy pytest
  configure_usual_build
  if ! grep -qF bindings/python build/build.ninja; then
    meson configure build -Dpython_package=true -Dpython_interpreter="$python" >/dev/null
  fi
}

install_arrow_libraries() { pip_install pyarrow==27.0.0 polars==2.2.0 pandas==3.1.2 datasets==5.2.0; }

# The tests use PyTorch's private test data, which changes from release to release.
install_torch() {
  pip_install torch==2.16.0 expecttest accelerate==1.16.0 lightning==2.6.6 transformers==5.27.1
}

# FOLDER. The wheel holds the OpenCL loader and the other libraries that it uses, and so needs
# nothing but glibc and libstdc++.
make_wheel() (
  local work=build/wheel
  install_build_packages
  fetch_release_toolkit
  fetch_release_libarchive
  PATH=$toolkit/bin:$PATH
  python -m pip install --quiet --root-user-action ignore auditwheel meson-python "$nanobind" patchelf wheel
  rm -rf "$work"
  # The build's folder is kept, so that the next wheel takes seconds.
  python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/plain" \
    -Cbuild-dir=build/release-wheel -Csetup-args=-Dpkg_config_path="$libarchive_path" \
    -Csetup-args={-Dcuda=enabled,-Dpython.allow_limited_api=true,-Dcpp_link_args=-s} .
  auditwheel repair --wheel-dir "$work/whole" "$work"/plain/*.whl 2>"$work/log" ||
    { cat "$work/log" >&2; return 1; }
  wheel unpack --dest "$work/open" "$work"/whole/*.whl >/dev/null
  local notices=("$work"/open/*/*.dist-info)
  copy_licences "${notices[0]}" libre2-dev libsodium-dev ocl-icd-libopencl1 "${libarchive_licences[@]}"
  cp "$(find "$toolkit/lib" -path '*/nanobind-*' -name LICENSE)" "${notices[0]}/LICENSE.nanobind"
  wheel pack --dest-dir "$1" "$work"/open/* >/dev/null
)
